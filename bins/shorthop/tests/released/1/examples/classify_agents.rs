//! Reads one `User-Agent` a line, and prints each after what Shorthop takes it for.

use std::io::{self, Write};

use shorthop_domain::Agent;

fn main() -> io::Result<()> {
    let mut output = io::stdout().lock();
    for line in io::stdin().lines() {
        let line = line?;
        writeln!(output, "{}\t{line}", Agent::classify(line.as_bytes()))?;
    }
    Ok(())
}
