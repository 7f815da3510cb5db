//! A form of a page, sent as a browser without JavaScript sends it.

use crate::app::{Reply, Visitor};

/// A copy keeps the token, so sending both is a double click or a reload.
#[derive(Clone)]
pub(crate) struct Form {
    visitor: Visitor,
    action: String,
    fields: Vec<(String, String)>,
}

impl Reply {
    /// The first form with a button of this label, with that button pressed.
    #[track_caller]
    pub(crate) fn form(&self, label: &str) -> Form {
        self.form_after("", label)
    }

    /// The same, among the forms that come after `text`.
    #[track_caller]
    pub(crate) fn form_after(&self, text: &str, label: &str) -> Form {
        let rest = self.has(text).html().split_once(text).unwrap().1;
        let button = format!(">{}</button>", label.replace('\'', "&#39;"));
        let mut forms = rest.split("<form").skip(1).map(|it| it.split("</form>").next().unwrap());
        let found = forms.find(|form| form.contains(&button));
        let Some(form) = found else { panic!("no button {label:?} in {}", self.html()) };
        let tags = form.split('<').map(|element| element.split_once('>').unwrap());
        let (tags, mut fields) = (Vec::from_iter(tags), Vec::new());
        for (tag, text) in &tags {
            let value = match tag.split(' ').next().unwrap() {
                "textarea" => unescaped(text.strip_prefix('\n').unwrap_or(text)),
                "input" if tag.ends_with(" checked") => "on".to_owned(),
                "input" if attribute(tag, "type").as_deref() == Some("checkbox") => continue,
                "input" if tag.ends_with(" disabled") => continue,
                "button" if unescaped(text) != label => continue,
                _ => attribute(tag, "value").unwrap_or_default().replace('\n', ""),
            };
            fields.extend(attribute(tag, "name").map(|name| (name, value)));
        }
        let action = attribute(tags[0].0, "action").unwrap_or_else(|| self.target.clone());
        Form { visitor: self.visitor.clone(), action, fields }
    }

    pub(crate) async fn press(&self, label: &str) -> Reply {
        self.form(label).send().await
    }

    /// Opens the first link whose text begins with `text`.
    pub(crate) async fn click(&self, text: &str) -> Reply {
        let mut links = self.html().split("<a").filter_map(|rest| rest.split_once('>'));
        let link = links.find(|(tag, rest)| tag.starts_with(' ') && rest.starts_with(text));
        let Some((tag, _)) = link else { panic!("no link {text:?} in {}", self.html()) };
        self.visitor.get(&attribute(tag, "href").unwrap()).await
    }

    pub(crate) async fn reload(&self) -> Reply {
        self.visitor.get(&self.target).await
    }

    /// What a field holds.
    #[track_caller]
    pub(crate) fn value(&self, name: &str) -> String {
        let start = format!(" id=\"{name}\"");
        let (tag, rest) =
            self.has(&start).html().split_once(&start).unwrap().1.split_once('>').unwrap();
        attribute(tag, "value").unwrap_or_else(|| unescaped(&rest[1..rest.find('<').unwrap()]))
    }
}

impl Form {
    /// Types into a field that the form has.
    #[track_caller]
    pub(crate) fn set(mut self, name: &str, value: &str) -> Self {
        let field = self.fields.iter_mut().find(|(found, _)| found == name);
        field.unwrap_or_else(|| panic!("no field {name:?}")).1 = value.to_owned();
        self
    }

    pub(crate) fn tick(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.to_owned(), value.to_owned()));
        self
    }

    /// The same open page, after the browser's cookie has changed.
    pub(crate) fn now_as(&self, visitor: &Visitor) -> Self {
        Self { visitor: visitor.clone(), ..self.clone() }
    }

    /// Sends it, and opens the page that it leads to.
    pub(crate) async fn send(&self) -> Reply {
        let fields = Vec::from_iter(self.fields.iter().map(|(name, value)| (&**name, &**value)));
        self.visitor.submit(&self.action, &fields).await
    }
}

fn attribute(tag: &str, name: &str) -> Option<String> {
    Some(unescaped(tag.split_once(&format!(" {name}=\""))?.1.split('"').next()?))
}

fn unescaped(html: &str) -> String {
    let characters = ['"', '\'', '<', '>', '&'];
    characters.iter().fold(html.to_owned(), |text, &character| {
        text.replace(&format!("&#{};", u32::from(character)), &character.to_string())
    })
}
