//! Hosts that so many people share that one abuser must not get them blocked.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use shorthop_domain::host_and_parents;

/// Sites that keep their users apart by path. All of their subdomains are the site's own.
const SITES: &[&str] = &[
    // Shorteners and link pages.
    "a.co aka.ms amzn.eu amzn.to beacons.ai bit.ly bitly.com buff.ly clck.ru cutt.ly dlvr.it \
     dub.sh fb.me g.co goo.gl ift.tt is.gd j.mp kutt.it linktr.ee lnkd.in ow.ly qrco.de rb.gy \
     rebrand.ly s.id shorturl.at t.co t.ly tiny.cc tinyurl.com v.gd",
    // Code and packages.
    "bitbucket.org codeberg.org crates.io docker.com github.com githubusercontent.com gitlab.com \
     huggingface.co jsdelivr.net npmjs.com npmjs.org pastebin.com pypi.org unpkg.com",
    // Documents, forms and files.
    "1drv.ms adobe.com airtable.com archive.org calendly.com canva.com docusign.com docusign.net \
     dropbox.com dropboxusercontent.com figma.com forms.gle google.com googleusercontent.com \
     icloud.com imgur.com jotform.com live.com mediafire.com mega.nz microsoft.com \
     microsoftonline.com notion.so office.com outlook.com surveymonkey.com telegra.ph trello.com \
     we.tl wetransfer.com",
    // Networks, chat and video.
    "bsky.app discord.com discord.gg discordapp.com discordapp.net facebook.com instagram.com \
     linkedin.com m.me pinterest.com reddit.com spotify.com t.me telegram.me telegram.org \
     tiktok.com twitch.tv twitter.com vimeo.com vk.com wa.me whatsapp.com x.com youtu.be \
     youtube.com zoom.us",
    // Search, shops and reference.
    "amazon.com apple.com bing.com duckduckgo.com ebay.com paypal.com wikimedia.org \
     wikipedia.org yahoo.com yandex.ru",
];

/// Hosts whose subdomains belong to customers, and so can be listed one by one. The Public Suffix
/// List knows many more.
const PLATFORMS: &[&str] = &[
    // Site builders and blogs.
    "blogger.com godaddysites.com itch.io jimdosite.com medium.com neocities.org \
     sourceforge.net squarespace.com substack.com tumblr.com weebly.com weeblysite.com wix.com \
     wordpress.com",
    // Workspaces and mailings.
    "app.box.com atlassian.net list-manage.com mailchi.mp sendgrid.net sharepoint.com slack.com \
     typeform.com zendesk.com",
    // Storage and gateways.
    "amazonaws.com backblazeb2.com cloudflare.com dweb.link firebasestorage.googleapis.com \
     ipfs.io storage.googleapis.com windows.net",
];

/// Each name, and whether its subdomains are shared too.
static SHARED: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
    let names = |groups: &'static [&str]| groups.iter().flat_map(|group| group.split_whitespace());
    // An entry covers its subdomains, so a shared host's parents must not be listed either.
    let parents = names(SITES).chain(names(PLATFORMS)).flat_map(host_and_parents);
    parents.map(|name| (name, false)).chain(names(SITES).map(|name| (name, true))).collect()
});

/// The domain that one party has registered or rented, and that `host` is on or under:
/// `example.co.uk`, `someone.github.io`. `None` for a host that many share.
#[doc(hidden)]
pub fn tenant_domain(host: &str) -> Option<&str> {
    let suffix = public_suffix_len(host);
    host_and_parents(host).take_while(|name| name.len() > suffix && !is_shared(name)).last()
}

/// Whether `host` is a public suffix or a well-known shared host.
pub(crate) fn is_shared(host: &str) -> bool {
    SHARED.contains_key(host.strip_prefix("www.").unwrap_or(host))
        || host_and_parents(host).skip(1).any(|parent| SHARED.get(parent) == Some(&true))
        || public_suffix_len(host) == host.len()
}

/// How many bytes at the end of `host` are its public suffix. An address has none.
pub(crate) fn public_suffix_len(host: &str) -> usize {
    if host.starts_with('[') || host.parse::<Ipv4Addr>().is_ok() {
        return 0;
    }
    psl::suffix(host.as_bytes()).map_or(0, |suffix| suffix.as_bytes().len())
}
