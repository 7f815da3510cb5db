//! The operating system and the browser that a `User-Agent` names, without their versions.

use crate::Agent;
use crate::named::named_enum;

named_enum! {
    /// A visitor's operating system.
    #[doc(hidden)]
    System {
        Ios = "ios",
        Android = "android",
        Windows = "windows",
        Macos = "macos",
        Linux = "linux",
        Other = "other",
    }
}

named_enum! {
    /// A visitor's browser. One that is built into an app is `Other`.
    #[doc(hidden)]
    Browser {
        Chrome = "chrome",
        Safari = "safari",
        Firefox = "firefox",
        Edge = "edge",
        Samsung = "samsung",
        Opera = "opera",
        Other = "other",
    }
}

/// All that is taken from a `User-Agent`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Software {
    pub agent: Agent,
    pub system: System,
    pub browser: Browser,
}

/// What tells systems and browsers apart is well within this.
const BYTES_READ: usize = 512;

/// Agents also name the systems that they descend from, so the first sign that is found decides.
const SYSTEM_SIGNS: [(&str, System); 7] = [
    ("Xbox|SMART-TV|Web0S|PlayStation|CrOS|BSD", System::Other),
    ("Windows", System::Windows),
    ("Android", System::Android),
    ("iPhone|iPad|iPod", System::Ios),
    // An iPad calls itself a Macintosh, but some of its browsers give it away.
    ("CriOS/|FxiOS/|EdgiOS/", System::Ios),
    ("Macintosh", System::Macos),
    ("Linux|X11", System::Linux),
];

/// Likewise, nearly every browser also claims to be Chrome or Safari.
const BROWSER_SIGNS: [(&str, Browser); 7] = [
    (
        "; wv)|FBAN/|FB_IAB/|Instagram|GSA/|YaBrowser/|UCBrowser/|MiuiBrowser/|HuaweiBrowser/|\
         Vivaldi/|DuckDuckGo/|Ddg/|Electron/|Silk/",
        Browser::Other,
    ),
    ("Edg/|EdgA/|EdgiOS/|Edge/", Browser::Edge),
    ("SamsungBrowser/", Browser::Samsung),
    ("OPR/|OPT/|OPX/|OPiOS/|Opera", Browser::Opera),
    ("Firefox/|FxiOS/", Browser::Firefox),
    ("Chrome/|CriOS/", Browser::Chrome),
    ("Safari/", Browser::Safari),
];

impl System {
    /// In the order of their discriminants.
    pub const ALL: [Self; 6] =
        [Self::Ios, Self::Android, Self::Windows, Self::Macos, Self::Linux, Self::Other];
}

impl Browser {
    /// In the order of their discriminants.
    pub const ALL: [Self; 7] = [
        Self::Chrome,
        Self::Safari,
        Self::Firefox,
        Self::Edge,
        Self::Samsung,
        Self::Opera,
        Self::Other,
    ];
}

impl Software {
    /// That of a visitor who sends no `User-Agent`.
    pub const UNKNOWN: Self =
        Self { agent: Agent::Bot, system: System::Other, browser: Browser::Other };

    /// Reads a `User-Agent` header.
    pub fn classify(header: &[u8]) -> Self {
        let text = String::from_utf8_lossy(&header[..header.len().min(BYTES_READ)]);
        let system = first_found(&text, &SYSTEM_SIGNS).unwrap_or(System::Other);
        let browser = match first_found(&text, &BROWSER_SIGNS) {
            Some(Browser::Safari) if !matches!(system, System::Ios | System::Macos) => None,
            found => found,
        };
        Self { agent: Agent::classify(header), system, browser: browser.unwrap_or(Browser::Other) }
    }
}

fn first_found<T: Copy>(text: &str, signs: &[(&str, T)]) -> Option<T> {
    let found = signs.iter().find(|(signs, _)| signs.split('|').any(|sign| text.contains(sign)));
    found.map(|(_, value)| *value)
}
