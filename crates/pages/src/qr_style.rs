//! How a QR code is drawn, within what scanners can read.

use std::fmt;
use std::ops::RangeInclusive;

use qrcodegen::QrCodeEcc;
use shorthop_domain::{ErrorCode, Refusal, trim_pasted};

/// The least contrast ratio, as WCAG reckons it. Pure red on white has 4.0, and orange 2.0.
const LEAST_CONTRAST: f64 = 3.5;

/// A QR code's size, colours and correction level. The default is black on white, at level M.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct QrStyle {
    /// The picture's side. Without one it follows from the number of modules.
    pub(crate) pixels: Option<u32>,
    pub(crate) dark: Colour,
    pub(crate) light: Colour,
    pub(crate) level: QrCodeEcc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Colour(pub(crate) [u8; 3]);

impl QrStyle {
    pub const SIZES: RangeInclusive<u32> = 128..=2048;

    /// Reads the fields `size`, `dark`, `light` and `level`, of which an empty one is the default.
    pub fn parse<'a>(field: impl Fn(&str) -> &'a str) -> Result<Self, Refusal> {
        let given = |name| Some(trim_pasted(field(name))).filter(|text| !text.is_empty());
        let mut style = Self::default();
        if let Some(text) = given("size") {
            let pixels = text.trim_end_matches("px").trim_end().parse().ok();
            let (least, most) = Self::SIZES.into_inner();
            let wrong = || invalid("size", format!("The size must be {least} to {most} pixels."));
            style.pixels = Some(pixels.filter(|it| Self::SIZES.contains(it)).ok_or_else(wrong)?);
        }
        for (name, colour) in [("dark", &mut style.dark), ("light", &mut style.light)] {
            let wrong = || invalid(name, "A colour must be written like #1a2b3c.".to_owned());
            *colour = given(name).map_or(Some(*colour), Colour::parse).ok_or_else(wrong)?;
        }
        style.level = match &*given("level").unwrap_or("M").to_ascii_uppercase() {
            "L" => QrCodeEcc::Low,
            "M" => QrCodeEcc::Medium,
            "Q" => QrCodeEcc::Quartile,
            "H" => QrCodeEcc::High,
            _ => return Err(invalid("level", "The level must be L, M, Q or H.".to_owned())),
        };
        let why = match (style.light.luminance() + 0.05) / (style.dark.luminance() + 0.05) {
            LEAST_CONTRAST.. => return Ok(style),
            ..1.0 => "Many scanners cannot read a code that is lighter than its background.",
            _ => "These colours are too alike to scan.",
        };
        Err(invalid("dark", format!("{why} Choose a darker code or a lighter background.")))
    }
}

impl Default for QrStyle {
    fn default() -> Self {
        Self { pixels: None, dark: Colour::BLACK, light: Colour::WHITE, level: QrCodeEcc::Medium }
    }
}

impl Colour {
    pub(crate) const BLACK: Self = Self([0; 3]);
    pub(crate) const WHITE: Self = Self([255; 3]);

    /// Three or six hex digits, with or without a `#`.
    fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix('#').unwrap_or(text);
        let bytes = match digits.len() {
            3 => hex::decode(String::from_iter(digits.chars().flat_map(|digit| [digit; 2]))),
            _ => hex::decode(digits),
        };
        bytes.ok()?.try_into().ok().map(Self)
    }

    fn luminance(self) -> f64 {
        let [red, green, blue] = self.0.map(|channel| match f64::from(channel) / 255.0 {
            value @ ..=0.04045 => value / 12.92,
            value => ((value + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            channels if channels.iter().all(|it| it % 0x11 == 0) => {
                write!(f, "#{:x}{:x}{:x}", channels[0] & 15, channels[1] & 15, channels[2] & 15)
            }
            channels => write!(f, "#{}", hex::encode(channels)),
        }
    }
}

pub(crate) fn invalid(field: &'static str, message: String) -> Refusal {
    Refusal::new(ErrorCode::InvalidParameter, message).on(field)
}
