//! One table, as people and spreadsheets save it.

use shorthop_testkit::{TestDatabase, on_each_database};
use shorthop_transfer::{DateOrder, Error};

use crate::instance::{Instance, counts, utf16};

on_each_database!(every_form_gives_the_same_links, a_date_with_two_readings_needs_the_flag);

/// `¦` stands for the separator, and `N` for a number that keeps each form's codes apart.
const TABLE: &str = "Keyword¦Title¦URL¦Created at¦Clicks\n\
    aN¦\"Bread, \"\"rye\"\"; oats\"¦https://example.net/café€¦2022-08-27 16:30:00¦1500\n\
    bN¦\"Two\nlines\"¦https://example.net/b¦2022-08-28¦0\n";

fn forms(table: &str) -> Vec<Vec<u8>> {
    let plain = table.replace('¦', ",");
    let marked = format!("\u{feff}{plain}");
    let mut forms = vec![
        encoding_rs::WINDOWS_1252.encode(&plain).0.into_owned(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&plain, u16::to_le_bytes),
        utf16(&plain, u16::to_be_bytes),
    ];
    let texts = [
        marked,
        table.replace('¦', ";"),
        table.replace('¦', "\t"),
        table.replace('¦', ", "),
        format!("sep=;\n{}", table.replace('¦', ";")),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.trim_end().to_owned(),
        format!("Links\n\nExported from,https://old.example/\n{plain}"),
        format!("```csv\n{plain}```\n"),
        plain.replace("1500\n", "1500\n\n  \n,,,,\n"),
        plain.replace("1500\n", "1500\nKeyword,Title,URL,Created at,Clicks\n"),
        plain.replace("0\n", "0,\n"),
        plain.replace("Keyword,Title,URL,Created at", "KEYWORD ,title, Url ,CREATED_AT"),
        plain.replace("1500", "\"1,500\""),
        plain.replace("1500", "1.500"),
        plain.replace("2022-08-27 16:30:00", "8/27/2022 4:30 PM"),
        plain
            .replace("2022-08-27 16:30:00", "27.08.2022 16:30")
            .replace("2022-08-28", "28 Aug 2022"),
    ];
    forms.extend(texts.map(String::into_bytes));
    forms
}

async fn every_form_gives_the_same_links(db: TestDatabase) {
    let it = Instance::on(db).await;
    for n in 0..forms(TABLE).len() {
        let form = forms(&TABLE.replace('N', &n.to_string())).remove(n);
        assert_eq!(counts(&it.import(form).await), [2, 0, 0], "form {n}");
        let first =
            format!("a{n} https://example.net/caf%C3%A9%E2%82%AC 2022-08-27T16:30:00Z 1500");
        assert_eq!(it.describe(&format!("a{n}")).await, first);
        let second = format!("b{n} https://example.net/b 2022-08-28T00:00:00Z 0");
        assert_eq!(it.describe(&format!("b{n}")).await, second);
    }
}

async fn a_date_with_two_readings_needs_the_flag(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file =
        |code| it.file(format!("code,url,date\nok,example.net,\n{code},example.net,03/04/2022\n"));
    let error = it.importer().run(file("a")).await.unwrap_err();
    assert!(matches!(error, Error::AmbiguousDate { line: 3, .. }), "{error}");
    assert!(error.to_string().contains("--date-order"));
    assert_eq!(it.link("ok").await, None);

    for (code, order, day) in
        [("d", DateOrder::DayFirst, "04-03"), ("m", DateOrder::MonthFirst, "03-04")]
    {
        it.importer().date_order(order).run(file(code)).await.unwrap();
        assert_eq!(
            it.describe(code).await,
            format!("{code} https://example.net/ 2022-{day}T00:00:00Z 0")
        );
    }
}
