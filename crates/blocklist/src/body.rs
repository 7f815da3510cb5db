//! A feed as it arrived.

pub(crate) struct Body {
    pub(crate) bytes: Vec<u8>,
    pub(crate) validator: Option<String>,
}
