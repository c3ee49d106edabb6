//! Names and quoted bytes, written and read.

use std::fmt::Write;

/// What a line should have had next.
pub(super) type Expected = &'static str;

fn is_plain(letter: char) -> bool {
    letter.is_alphanumeric() || matches!(letter, '_' | ':' | '$' | '@' | '#')
}

/// `bytes` between two `mark`s, with Rust's escapes. Those that are not UTF-8 are written as `\xff`.
pub(super) fn quoted(bytes: &[u8], mark: char) -> String {
    let mut text = String::from(mark);
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            // Rust's own choice of what to escape changes with its version of Unicode.
            let steers =
                matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}');
            match letter {
                _ if letter == mark || letter == '\\' => text.extend(['\\', letter]),
                _ if letter.is_control() || steers => text.extend(letter.escape_default()),
                _ => text.push(letter),
            }
        }
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02x}"));
    }
    text + mark.encode_utf8(&mut [0; 4])
}

/// `text`, between backticks unless it is a plain path.
pub(super) fn name(text: &str) -> String {
    let is_path = !text.is_empty() && text.chars().all(is_plain) && !text.ends_with(':');
    if is_path { text.to_owned() } else { quoted(text.as_bytes(), '`') }
}

/// The rest of a line.
pub(super) struct Scanner<'l>(pub &'l str);

impl<'l> Scanner<'l> {
    pub fn eat(&mut self, start: &str) -> bool {
        self.0.strip_prefix(start).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, start: &'static str) -> Result<(), Expected> {
        if self.eat(start) { Ok(()) } else { Err(start) }
    }

    pub fn take_while(&mut self, is_part: impl Fn(char) -> bool) -> &'l str {
        let (own, rest) =
            self.0.split_at(self.0.find(|letter| !is_part(letter)).unwrap_or(self.0.len()));
        self.0 = rest;
        own
    }

    pub fn name(&mut self) -> Result<String, Expected> {
        if self.0.starts_with('`') {
            return self.text('`');
        }
        // A field's name is followed by a colon of its own.
        let own = Scanner(self.0).take_while(is_plain).trim_end_matches(':');
        self.0 = &self.0[own.len()..];
        if own.is_empty() { Err("a name") } else { Ok(own.to_owned()) }
    }

    pub fn text(&mut self, mark: char) -> Result<String, Expected> {
        String::from_utf8(self.quoted(mark)?).map_err(|_| "UTF-8")
    }

    pub fn quoted(&mut self, mark: char) -> Result<Vec<u8>, Expected> {
        let (mut bytes, mut letters) =
            (Vec::new(), self.0.strip_prefix(mark).ok_or("a quote")?.chars());
        loop {
            let letter = match letters.next().ok_or("a closing quote")? {
                letter if letter == mark => break,
                '\\' => match letters.next().ok_or("an escape")? {
                    'n' => '\n',
                    'r' => '\r',
                    't' => '\t',
                    'x' => {
                        bytes.push(
                            u8::from_str_radix(&String::from_iter(letters.by_ref().take(2)), 16)
                                .map_err(|_| "two hex digits")?,
                        );
                        continue;
                    }
                    'u' => {
                        let digits = String::from_iter(
                            letters.by_ref().skip(1).take_while(|&digit| digit != '}'),
                        );
                        u32::from_str_radix(&digits, 16)
                            .ok()
                            .and_then(char::from_u32)
                            .ok_or("a character's number")?
                    }
                    other => other,
                },
                letter => letter,
            };
            bytes.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
        self.0 = letters.as_str();
        Ok(bytes)
    }

    /// Reads items up to `end`, with a comma between two. Returns how many there were.
    pub fn list(
        &mut self,
        end: &'static str,
        mut item: impl FnMut(&mut Self) -> Result<(), Expected>,
    ) -> Result<usize, Expected> {
        let mut count = 0;
        while !self.eat(end) {
            if count > 0 {
                self.expect(", ")?;
            }
            item(self)?;
            count += 1;
        }
        Ok(count)
    }
}
