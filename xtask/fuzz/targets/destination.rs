//! What is accepted as a destination fits a header and reads back as itself.
#![no_main]

use shorthop_domain::{Destination, Host, Subject};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(destination) = Destination::parse(text) {
        assert!(destination.as_str().bytes().all(|byte| byte.is_ascii_graphic()));
        assert_eq!(Destination::parse_stored(destination.as_str()).as_ref(), Ok(&destination));
        assert_eq!(Host::parse(destination.host()).unwrap().as_str(), destination.host());
    }
    if let Ok(subject) = text.parse::<Subject>()
        && subject.to_string().len() <= 4096
    {
        assert_eq!(subject.to_string().parse::<Subject>().unwrap().key(), subject.key());
    }
});
