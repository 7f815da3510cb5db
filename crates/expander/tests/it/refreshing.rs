//! Pages that send their visitors on with `Refresh`.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use shorthop_expander::HopError::BlockedAddress;

use crate::website::{Website, starting_with, steps};

fn refresh(value: &str) -> Vec<u8> {
    format!("HTTP/1.1 200 OK\r\nRefresh: {value}\r\n\r\n").into()
}

#[tokio::test]
async fn a_page_that_reloads_or_names_no_web_address_ends_the_chain() {
    for value in ["30", "0; url=", "0; url=/start#top", "soon; url=/next", "0; url=myapp://open"] {
        let (_, chain) = starting_with(refresh(value)).await;
        assert_eq!((steps(&chain), chain.truncated()), (vec![Ok(200)], false), "{value}");
    }
}

#[tokio::test]
async fn a_reload_with_a_new_cookie_is_followed_only_if_it_is_prompt() {
    for (delay, redirects) in [("10.9", 1), ("11", 0), ("300", 0)] {
        let (_, chain) = starting_with(refresh(&format!("{delay}\r\nSet-Cookie: node=7"))).await;
        assert_eq!(chain.redirects(), redirects, "{delay}");
    }
}

#[tokio::test]
async fn a_refresh_passes_the_guard_and_counts_as_a_redirect() {
    let (site, chain) = starting_with(refresh("0; url=http://127.0.0.1/")).await;
    assert_eq!((steps(&chain), site.dialled().len()), (vec![Ok(200), Err(BlockedAddress)], 1));

    let site = Website::start(|target| refresh(&format!("0; url={target}x"))).await;
    let chain = site.expand("http://hop.example.net/#top").await;
    assert_eq!((chain.redirects(), chain.truncated()), (10, true));
    assert_eq!(chain.final_url().fragment(), None);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_delay_and_spelling_leads_on(
        value in "\\.?[0-9][0-9.]{0,12}( +| *[;,] *)((?i-u:url) *= *)?(/next|'/next'?|\"/next\"?) *",
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (_, chain) = runtime.block_on(starting_with(refresh(&value)));
        prop_assert_eq!(chain.final_url().path(), "/next");
    }
}
