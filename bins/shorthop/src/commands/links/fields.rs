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
    /// Pass a visitor's query on to the destination; --forward-query=false to stop
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true")]
    forward_query: Option<String>,
    /// When it begins to redirect, in UTC unless an offset is given; '' for at once
    #[arg(long, value_name = "TIME")]
    starts_at: Option<String>,
    /// How many people it redirects in all; '' for no cap
    #[arg(long, value_name = "COUNT")]
    max_clicks: Option<String>,
    /// Where it leads once it has expired; '' for nowhere
    #[arg(long, value_name = "URL")]
    fallback_url: Option<String>,
    /// All its routes, a flag each: 'URL systems=ios,android devices=mobile countries=CH
    /// languages=fr percent=50', with any of the five, or JSON; '' for none
    #[arg(long = "route", visible_alias = "routes", value_name = "ROUTE")]
    routes: Vec<String>,
}

impl Fields {
    /// The flags that were given, as a form would send them.
    pub(super) fn pairs(self) -> impl Iterator<Item = (&'static str, String)> {
        let single = [
            ("expires_at", self.expires_at),
            ("title", self.title),
            ("forward_query", self.forward_query),
            ("starts_at", self.starts_at),
            ("max_clicks", self.max_clicks),
            ("fallback_url", self.fallback_url),
        ];
        let given = single.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let routes = self.routes.into_iter().map(|route| ("routes", route));
        given.chain(self.tags.into_iter().map(|tag| ("tags", tag))).chain(routes)
    }
}
