//! Numbered lines of bounded length, with any system's line ends.

use std::io::BufRead;

use shorthop_domain::{text, trim_pasted};

use crate::error::{Error, Result};

/// The most bytes of UTF-8 in a line, in a row that spans lines, or in one link's JSON.
pub(crate) const MAX_ROW_BYTES: usize = 1 << 20;

pub(crate) struct Lines<R> {
    text: R,
    line: String,
    number: u64,
    after_return: bool,
    unended: bool,
    is_put_back: bool,
}

impl<R: BufRead> Lines<R> {
    pub(crate) fn new(text: R) -> Self {
        let (after_return, unended, is_put_back) = Default::default();
        Self { text, line: String::new(), number: 0, after_return, unended, is_put_back }
    }

    /// Whether the file stopped in the latest line, before a line end.
    pub(crate) fn is_unended(&self) -> bool {
        self.unended && !self.is_put_back
    }

    /// The next line that is neither blank nor the fence of a block copied from Markdown.
    pub(crate) fn next_filled(&mut self) -> Result<Option<(u64, &str)>> {
        while let Some(line) = self.next()?.map(trim_pasted) {
            if !line.is_empty() && !line.starts_with("```") {
                return Ok(Some((self.number, &self.line)));
            }
        }
        Ok(None)
    }

    /// Makes the latest line the next one too.
    pub(crate) fn put_back(&mut self) {
        self.is_put_back = true;
    }

    pub(crate) fn next(&mut self) -> Result<Option<&str>> {
        if std::mem::take(&mut self.is_put_back) {
            return Ok(Some(&self.line));
        }
        let mut line = std::mem::take(&mut self.line).into_bytes();
        line.clear();
        self.number += 1;
        loop {
            let buffer = self.text.fill_buf().map_err(Error::Read)?;
            match buffer.first() {
                None if line.is_empty() => return Ok(None),
                None => {
                    self.unended = true;
                    break;
                }
                Some(&first) if std::mem::take(&mut self.after_return) && first == b'\n' => {
                    self.text.consume(1);
                    continue;
                }
                Some(_) => {}
            }
            let end = buffer.iter().position(|byte| matches!(byte, b'\r' | b'\n'));
            line.extend_from_slice(&buffer[..end.unwrap_or(buffer.len())]);
            self.after_return = end.is_some_and(|end| buffer[end] == b'\r');
            let used = end.map_or(buffer.len(), |end| end + 1);
            self.text.consume(used);
            if line.len() > MAX_ROW_BYTES {
                return Err(Error::malformed(self.number, "the line is longer than 1 MiB"));
            }
            if end.is_some() {
                break;
            }
        }
        self.line =
            String::from_utf8(line).unwrap_or_else(|it| text::decode(it.as_bytes()).into_owned());
        Ok(Some(&self.line))
    }
}
