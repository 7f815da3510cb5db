//! QR codes as pictures: black on their own white ground, so that they scan on a dark page too.

use std::fmt::Write;

use qrcodegen::{QrCode, QrCodeEcc, QrSegment, Version};

/// The margin that the standard asks for, in modules.
const QUIET_ZONE: i32 = 4;
/// A module's side in a PNG, in bytes of eight pixels.
const MODULE_BYTES: usize = 2;

pub(crate) struct Qr(QrCode);

impl Qr {
    /// At error correction level M exactly. `None` if the text is too long for any QR code.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let (segments, level) = (QrSegment::make_segments(text), QrCodeEcc::Medium);
        let (mask, boost) = (None, false);
        QrCode::encode_segments_advanced(&segments, level, Version::MIN, Version::MAX, mask, boost)
            .ok()
            .map(Self)
    }

    pub(crate) fn svg(&self) -> Option<Vec<u8>> {
        let (side, mut path) = (self.side(), String::new());
        for y in 0..side {
            for x in (0..side).filter(|&x| self.is_dark(x, y) && !self.is_dark(x - 1, y)) {
                let run = (x..side).take_while(|&x| self.is_dark(x, y)).count();
                write!(path, "M{x} {y}h{run}v1h-{run}z").ok()?;
            }
        }
        let pixels = side * 8;
        let svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 {side} {side}\" \
             width=\"{pixels}\" height=\"{pixels}\" shape-rendering=\"crispEdges\">\
             <rect width=\"{side}\" height=\"{side}\" fill=\"#fff\"/>\
             <path fill=\"#000\" d=\"{path}\"/></svg>\n"
        );
        Some(svg.into_bytes())
    }

    pub(crate) fn png(&self) -> Option<Vec<u8>> {
        let (side, module_pixels) = (self.side(), MODULE_BYTES * 8);
        let row = |y| {
            let module = |x| [if self.is_dark(x, y) { 0x00_u8 } else { 0xff }; MODULE_BYTES];
            (0..side).flat_map(module).collect::<Vec<_>>().repeat(module_pixels)
        };
        let (mut file, pixels) = (Vec::new(), side.unsigned_abs() * module_pixels as u32);
        let mut encoder = png::Encoder::new(&mut file, pixels, pixels);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(png::BitDepth::One);
        let mut writer = encoder.write_header().ok()?;
        writer.write_image_data(&(0..side).flat_map(row).collect::<Vec<_>>()).ok()?;
        writer.finish().ok()?;
        Some(file)
    }

    fn side(&self) -> i32 {
        self.0.size() + 2 * QUIET_ZONE
    }

    fn is_dark(&self, x: i32, y: i32) -> bool {
        self.0.get_module(x - QUIET_ZONE, y - QUIET_ZONE)
    }
}
