//! Assets and QR pictures.

use std::io::Cursor;

use sha2::{Digest, Sha256};
use shorthop_pages::asset;

use crate::{pages, text};

#[test]
fn an_asset_is_named_by_its_content() {
    let page = pages().not_found();
    let paths: Vec<_> = text(&page).split('"').filter(|it| it.starts_with("/-/assets/")).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let found = asset(path).unwrap();
        assert!(path.contains(&hex::encode(&Sha256::digest(found.body())[..8])), "{path}");
        assert_eq!(found.headers()["cache-control"], "public, max-age=31536000, immutable");
    }
    assert!(asset("/favicon.ico").is_some());
    assert!(asset("/-/assets/0000000000000000.css").is_none());
}

/// 27 bytes take version 3, which would hold them at level Q too.
#[test]
fn a_qr_code_has_level_m_and_a_quiet_zone() {
    let picture = pages().qr_png("abcd");
    let mut reader = png::Decoder::new(Cursor::new(picture.body())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    let side = 29 + 2 * 4;
    assert_eq!((frame.width, frame.height), (side as u32 * 16, side as u32 * 16));
    let is_dark = |x: usize, y: usize| pixels[y * 16 * frame.line_size + x * 2] == 0;

    for (along, into) in (0..side).flat_map(|along| (0..4).map(move |into| (along, into))) {
        let far = side - 1 - into;
        let edges = [(along, into), (into, along), (along, far), (far, along)];
        assert!(!edges.into_iter().any(|(x, y)| is_dark(x, y)));
    }
    // The format's first two bits are the level, 00 for M, under the mask 10.
    assert_eq!((is_dark(4, 4 + 8), is_dark(4 + 1, 4 + 8)), (true, false));
    assert!(text(&pages().qr("abcd")).contains("<rect width=\"37\" height=\"37\" fill=\"#fff\"/>"));
}
