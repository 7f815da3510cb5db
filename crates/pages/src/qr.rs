//! QR codes as pictures. Each has its own ground, so that it scans on a dark page too.

use qrcodegen::{QrCode, QrSegment, Version};
use shorthop_domain::Refusal;

use crate::QrStyle;
use crate::qr_style::{Colour, invalid};

/// The margin that the standard asks for, in modules.
const QUIET_ZONE: i32 = 4;

/// A module's side in pixels: the least that scans, and what it is unless a size is given.
const LEAST_MODULE: u32 = 3;
const SVG_MODULE: u32 = 8;
const PNG_MODULE: u32 = 16;

pub(crate) struct Qr(QrCode, QrStyle);

impl Qr {
    /// At exactly the style's correction level.
    pub(crate) fn of(text: &str, style: QrStyle) -> Result<Self, Refusal> {
        let (segments, level, mask, boost) =
            (QrSegment::make_segments(text), style.level, None, false);
        let code = QrCode::encode_segments_advanced(
            &segments,
            level,
            Version::MIN,
            Version::MAX,
            mask,
            boost,
        );
        let too_long = |_| invalid("level", "This link is too long for that level.".to_owned());
        let qr = Self(code.map_err(too_long)?, style);
        let least = LEAST_MODULE * qr.side().unsigned_abs();
        if style.pixels.is_some_and(|pixels| pixels < least) {
            return Err(invalid(
                "size",
                format!("This code needs at least {least} pixels to scan."),
            ));
        }
        Ok(qr)
    }

    pub(crate) fn svg(&self) -> Vec<u8> {
        let (side, mut path) = (self.side(), String::new());
        for y in 0..side {
            for x in (0..side).filter(|&x| self.is_dark(x, y) && !self.is_dark(x - 1, y)) {
                let run = (x..side).take_while(|&x| self.is_dark(x, y)).count();
                path += &format!("M{x} {y}h{run}v1h-{run}z");
            }
        }
        let (pixels, QrStyle { dark, light, .. }) = (self.pixels(SVG_MODULE), self.1);
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {side} {side}\" \
             width=\"{pixels}\" height=\"{pixels}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{side}\" height=\"{side}\" fill=\"{light}\"/>\
             <path fill=\"{dark}\" d=\"{path}\"/></svg>\n"
        );
        svg.into_bytes()
    }

    /// Every module has the same whole number of pixels, and what is left over widens the margin.
    pub(crate) fn png(&self) -> Vec<u8> {
        let (pixels, QrStyle { dark, light, .. }) = (self.pixels(PNG_MODULE), self.1);
        let (module, margin) = (pixels as i32 / self.side(), pixels as i32 % self.side() / 2);
        let modules = Vec::from_iter((0..pixels as i32).map(|it| (it - margin).div_euclid(module)));
        let bit = |x: Option<&i32>, y| u8::from(!x.is_some_and(|&x| self.is_dark(x, y)));
        let rows = modules.chunk_by(|a, b| a == b).flat_map(|alike| {
            let byte =
                |xs: &[i32]| (0..8).fold(0, |byte, at| byte << 1 | bit(xs.get(at), alike[0]));
            Vec::from_iter(modules.chunks(8).map(byte)).repeat(alike.len())
        });
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, pixels, pixels);
        encoder.set_depth(png::BitDepth::One);
        if (dark, light) != (Colour::BLACK, Colour::WHITE) {
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette([dark.0, light.0].concat());
        }
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(&Vec::from_iter(rows))?;
            writer.finish()
        });
        written.expect("a whole picture can be written to memory");
        file
    }

    fn pixels(&self, usual_module: u32) -> u32 {
        self.1.pixels.unwrap_or(self.side().unsigned_abs() * usual_module)
    }

    fn side(&self) -> i32 {
        self.0.size() + 2 * QUIET_ZONE
    }

    fn is_dark(&self, x: i32, y: i32) -> bool {
        self.0.get_module(x - QUIET_ZONE, y - QUIET_ZONE)
    }
}
