//! Each kind of file that is recognised.

use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;

use shorthop_storage::Outcome;
use shorthop_testkit::{TestDatabase, on_each_database};

use crate::instance::{Instance, NOW, counts};

on_each_database!(
    other_shorteners_links_arrive_once,
    a_list_gets_random_codes_once,
    an_imported_link_is_given_to_nobody_else,
    short_links_on_our_own_host_keep_their_codes,
    the_report_names_the_columns_that_are_not_kept,
    a_pipe_will_do,
);

const FILES: [&str; 11] = [
    "Link,Custom Link,Date created,Title,Destination URL,Engagements,Status\n\
     bit.ly/4QrsT,https://bit.ly/tides,2021-09-09T06:30:00+0000,\"High, low\",https://example.net/tides,88,Active\n",
    "Bitlink,Custom Bitlink,Long URL,Clicks,Status\nhttps://bit.ly/9Lmn,,https://example.net/moon,3,ACTIVE\n",
    "keyword,url,title,timestamp,ip,clicks\n7,https://example.net/seven,Seven,2016-11-02 08:00:01,198.51.100.9,41\n",
    "source,target,hits\n/hours/,https://example.net/hours,5\n",
    "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n\
     2022-12-31T23:00:00-02:00,,Qw9,https://old.example/go/Qw9,https://example.net/eve,,x|y,6\n",
    "Short link,Destination URL,Clicks,Created at\n\
     https://old.example/beta,https://example.net/beta,\"2,750\",2023-04-05T06:07:08.250Z\n",
    r#"{"limit": 10, "data": [{"address": "zX4", "link": "https://old.example/zX4", "banned": false,
        "target": "https://example.net/zx", "created_at": "2020-02-29T01:02:03.000Z", "password": false,
        "visit_count": 2, "expire_in": "2040-01-01T00:00:00.000Z"}]}
       {"limit": 10, "data": []}"#,
    r#"[{"shortlink": "calm-heron", "longlink": "https://example.net/heron", "hits": 1, "expiry_time": 2208988800},
        {"shortlink": "shy-newt", "longlink": "https://example.net/newt", "hits": 0, "expiry_time": 0}]"#,
    "Owner,Slug,Landing page URL\nsales,_q3,example.net/q3\n",
    r#"[{"shortCode": "nest", "longUrl": "example.net/nest", "visitsSummary": {"total": 9},
        "meta": {"validUntil": "2040-01-01T00:00:00Z"}}]"#,
    r#"[{"link": "old.example/m1", "long_url": "example.net/m", "custom_bitlinks": []},
        {"link": "old.example/m2", "long_url": "example.net/m", "custom_bitlinks": ["old.example/m3"]}]"#,
];

async fn other_shorteners_links_arrive_once(db: TestDatabase) {
    let it = Instance::on(db).await;
    for file in FILES {
        let [new, 0, 0] = counts(&it.import(file).await) else { panic!("{file}") };
        assert_eq!(counts(&it.import(file).await), [0, new, 0], "{file}");
    }
    for link in [
        "4QrsT https://example.net/tides 2021-09-09T06:30:00Z 88",
        "tides https://example.net/tides 2021-09-09T06:30:00Z 0",
        "9Lmn https://example.net/moon NOW 3",
        "7 https://example.net/seven 2016-11-02T08:00:01Z 41",
        "hours https://example.net/hours NOW 5",
        "Qw9 https://example.net/eve 2023-01-01T01:00:00Z 6",
        "beta https://example.net/beta 2023-04-05T06:07:08.25Z 2750",
        "zX4 https://example.net/zx 2020-02-29T01:02:03Z 2 until 2040-01-01T00:00:00Z",
        "calm-heron https://example.net/heron NOW 1 until 2040-01-01T00:00:00Z",
        "shy-newt https://example.net/newt NOW 0",
        "_q3 https://example.net/q3 NOW 0",
        "nest https://example.net/nest NOW 9 until 2040-01-01T00:00:00Z",
        "m3 https://example.net/m NOW 0",
    ] {
        assert_eq!(it.describe(link.split(' ').next().unwrap()).await, link.replace("NOW", NOW));
    }
}

async fn a_list_gets_random_codes_once(db: TestDatabase) {
    let it = Instance::on(db).await;
    let list = "Reading list\n\nexample.net/link\n# later\nhttps://example.net/@1,2\n\
        \"https://example.net/3,4\"\nhttps://EXAMPLE.net/link\n";
    assert_eq!(counts(&it.import(list).await), [3, 1, 0]);
    assert_eq!(counts(&it.import(list).await), [0, 4, 0]);
    assert_eq!(counts(&it.import("Links\nURL\nhttps://example.net/3,4\n").await), [0, 1, 0]);
    assert_eq!(counts(&it.import("code,url\n,example.net/link\n").await), [0, 1, 0]);
    let Outcome::Existing(link) = it.shorten("https://example.net/@1,2").await else { panic!() };
    assert_eq!(link.code.len(), 5);
}

async fn an_imported_link_is_given_to_nobody_else(db: TestDatabase) {
    let it = Instance::on(db).await;
    let file = "code,url,expires\nk2m4p,example.net/a,\n,example.net/b,2040-01-01\n";
    assert_eq!(counts(&it.import(file).await), [2, 0, 0]);
    assert_eq!(counts(&it.import(file).await), [0, 2, 0]);
    for url in ["example.net/a", "example.net/b"] {
        assert!(matches!(it.shorten(url).await, Outcome::Created(_)), "{url}");
    }
}

async fn short_links_on_our_own_host_keep_their_codes(db: TestDatabase) {
    let it = Instance::on(db).await;
    it.import("Short URL,Long URL\nhttps://hop.example.org/s/Mine,example.net/mine\n").await;
    assert_eq!(it.describe("mine").await, format!("Mine https://example.net/mine {NOW} 0"));
}

async fn the_report_names_the_columns_that_are_not_kept(db: TestDatabase) {
    let it = Instance::on(db).await;
    let report = it.import("url,Image,code,Note\nexample.net,example.net/a.png,,x\n").await;
    assert!(report.to_string().contains("; not kept: \"Image\", \"Note\".\n"), "{report}");
    assert_eq!(counts(&report), [1, 0, 0]);
}

async fn a_pipe_will_do(db: TestDatabase) {
    let it = Instance::on(db).await;
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(FILES[0].as_bytes()).unwrap();
    drop(writer);
    let report = it.importer().run(File::from(OwnedFd::from(reader))).await.unwrap();
    assert_eq!(counts(&report), [2, 0, 0]);
}
