//! The flags that `links create` and `links edit` share.

/// Each flag has the name and the rules of the API's field.
#[derive(clap::Args)]
pub(crate) struct Fields {
    /// When it stops redirecting, in UTC unless an offset is given; '' for never
    #[arg(long, value_name = "TIME")]
    expires_at: Option<String>,
    /// Its title; '' for none
    #[arg(long)]
    title: Option<String>,
    /// All its tags: repeat the flag, or put commas between them; '' for none
    #[arg(long = "tag", visible_alias = "tags", value_name = "TAG")]
    tags: Vec<String>,
}

impl Fields {
    /// The flags that were given, as a form would send them.
    pub(super) fn pairs(self) -> impl Iterator<Item = (&'static str, String)> {
        let single = [("expires_at", self.expires_at), ("title", self.title)];
        let given = single.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.chain(self.tags.into_iter().map(|tag| ("tags", tag)))
    }
}
