//! Bash's grammar of words: quotes, expansions, substitutions and here-documents.

use super::parser::{Parsed, Parser, ends_word, parse};
use super::syntax::{Part, RawWord, is_name_byte};

fn push_text(word: &mut RawWord, more: &str, is_quoted: bool) {
    match word.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ => word.push(Part::Text { text: more.to_owned(), quoted: is_quoted }),
    }
}

impl Parser<'_> {
    /// A word that does not start a comment.
    pub fn word(&mut self) -> Parsed<Option<RawWord>> {
        if self.peek() == Some(b'#') { Ok(None) } else { self.word_here() }
    }

    pub fn word_here(&mut self) -> Parsed<Option<RawWord>> {
        let mut word = Vec::new();
        loop {
            self.unquoted(&mut word, ends_word)?;
            let last = self.source[..self.at].bytes().last().filter(|_| !word.is_empty());
            if self.eat("<(") || self.eat(">(") {
                word.push(Part::Process(self.nested(Self::parenthesised)?));
            } else if last == Some(b'=') && self.eat("(") {
                word.push(self.array()?);
            } else if last.is_some_and(|byte| b"@?*+!".contains(&byte)) && self.peek() == Some(b'(') {
                self.pattern_group(&mut word)?;
            } else if word.is_empty() {
                return Ok(None);
            } else {
                return self.budget.word().map(|()| Some(word));
            }
        }
    }

    /// The parenthesised part of an extended glob.
    fn pattern_group(&mut self, word: &mut RawWord) -> Parsed<()> {
        let mut open = 0_usize;
        loop {
            match self.peek() {
                Some(b'(') => open += 1,
                Some(_) => open -= 1,
                None => return self.fail("an unclosed parenthesis"),
            }
            self.take_char(word, false);
            if open == 0 {
                return Ok(());
            }
            self.unquoted(word, |byte| byte == b'(' || byte == b')')?;
        }
    }

    /// The elements of an array, whose opening parenthesis has been read.
    pub fn array(&mut self) -> Parsed<Part> {
        self.nested(|parser| {
            let mut elements = Vec::new();
            loop {
                parser.skip_lines()?;
                match parser.word()? {
                    Some(element) => elements.push(element),
                    None if parser.eat(")") => return Ok(Part::Array(elements)),
                    None => return parser.fail("an unclosed array"),
                }
            }
        })
    }

    fn take_char(&mut self, word: &mut RawWord, quoted: bool) {
        let length = self.rest().chars().next().map_or(0, char::len_utf8);
        push_text(word, &self.rest()[..length], quoted);
        self.at += length;
    }

    fn take_while(&mut self, word: &mut RawWord, quoted: bool, keep: impl Fn(u8) -> bool) {
        let length = self.rest().bytes().take_while(|byte| keep(*byte)).count();
        if length > 0 {
            push_text(word, &self.rest()[..length], quoted);
            self.at += length;
        }
    }

    /// Reads on until an unquoted byte for which `stop` holds.
    fn unquoted(&mut self, word: &mut RawWord, stop: impl Fn(u8) -> bool) -> Parsed<()> {
        loop {
            self.take_while(word, false, |byte| !stop(byte) && !b"\\'\"$`\r".contains(&byte));
            match self.peek() {
                // A line that ends in CRLF is read as its author meant it.
                Some(b'\r') if self.rest().starts_with("\r\n") => self.at += 1,
                Some(b'\r') => self.take_char(word, false),
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'\\') => {
                    self.at += 1;
                    self.take_char(word, true);
                }
                Some(b'\'') => {
                    let Some(length) = self.rest()[1..].find('\'') else { return self.fail("an unclosed quote") };
                    push_text(word, &self.rest()[1..=length], true);
                    self.at += length + 2;
                }
                Some(b'"' | b'$') if self.eat("\"") || self.eat("$\"") => {
                    push_text(word, "", true);
                    self.quoted(word, true)?;
                }
                Some(b'$') if self.eat("$'") => self.ansi_c(word)?,
                Some(b'$' | b'`') => self.expansion(word, false)?,
                _ => return Ok(()),
            }
        }
    }

    /// The inside of double quotes or, without `closed`, the body of a here-document.
    fn quoted(&mut self, word: &mut RawWord, closed: bool) -> Parsed<()> {
        loop {
            self.take_while(word, true, |byte| !(b"\\$`".contains(&byte) || (closed && byte == b'"')));
            match self.peek() {
                None if closed => return self.fail("an unclosed quote"),
                None => return Ok(()),
                Some(b'"') => {
                    self.at += 1;
                    return Ok(());
                }
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'\\') => {
                    let next = self.rest().as_bytes().get(1).copied().unwrap_or_default();
                    self.at += usize::from(b"\\$`".contains(&next) || (closed && next == b'"'));
                    self.take_char(word, true);
                }
                _ => self.expansion(word, true)?,
            }
        }
    }

    fn ansi_c(&mut self, word: &mut RawWord) -> Parsed<()> {
        push_text(word, "", true);
        loop {
            self.take_while(word, true, |byte| byte != b'\\' && byte != b'\'');
            if self.eat("'") {
                return Ok(());
            } else if !self.eat("\\") {
                return self.fail("an unclosed quote");
            }
            let (skip, radix, most) = match self.peek() {
                Some(b'x') => (1, 16, 2),
                Some(b'u') => (1, 16, 4),
                Some(b'U') => (1, 16, 8),
                _ => (0, 8, 3),
            };
            let digits = &self.rest()[skip..];
            let digits = &digits[..digits.chars().take(most).take_while(|c| c.is_digit(radix)).count()];
            if let Some(coded) = u32::from_str_radix(digits, radix).ok().and_then(char::from_u32) {
                push_text(word, coded.encode_utf8(&mut [0; 4]), true);
                self.at += skip + digits.len();
            } else if let Some((_, meant)) =
                [("n", "\n"), ("t", "\t"), ("r", "\r")].iter().find(|(code, _)| self.eat(code))
            {
                push_text(word, meant, true);
            } else {
                self.take_char(word, true);
            }
        }
    }

    /// Whatever starts with `$` or a backtick.
    fn expansion(&mut self, word: &mut RawWord, quoted: bool) -> Parsed<()> {
        self.budget.word()?;
        let part = self.nested(|parser| {
            if parser.eat("`") {
                return parser.backticks(quoted);
            }
            parser.at += 1;
            if let Some(inner) = parser.arithmetic()? {
                Ok(Part::Opaque(inner))
            } else if parser.eat("(") {
                // A newline inside the substitution does not start the bodies of the outer command's documents.
                let outer = std::mem::take(&mut parser.pending);
                let body = parser.parenthesised()?;
                parser.pending.splice(..0, outer);
                Ok(Part::Substitution { body, quoted })
            } else if parser.eat("{") {
                parser.braced_parameter(quoted)
            } else {
                let name = parser.parameter_name(false);
                Ok(if name.is_empty() {
                    Part::Text { text: "$".into(), quoted }
                } else {
                    Part::Parameter { name, operator: String::new(), argument: Vec::new(), quoted }
                })
            }
        })?;
        word.push(part);
        Ok(())
    }

    fn parameter_name(&mut self, braced: bool) -> String {
        match self.peek() {
            Some(byte) if b"@*#?-$!".contains(&byte) || (byte.is_ascii_digit() && !braced) => {
                self.at += 1;
                char::from(byte).to_string()
            }
            _ => self.name_until(is_name_byte),
        }
    }

    fn braced_parameter(&mut self, quoted: bool) -> Parsed<Part> {
        let nested = self.peek() == Some(b'$') && !self.rest().starts_with("$}");
        let name = if nested { String::new() } else { self.parameter_name(true) };
        let operators = ["[@]", "[*]", ":-", ":=", ":?", "-", "=", "?", "%%", "%", "##", "#"];
        let operator = operators.into_iter().find(|operator| self.eat(operator)).unwrap_or_default().to_owned();
        let mut argument = Vec::new();
        self.unquoted(&mut argument, |byte| byte == b'}')?;
        if self.eat("}") {
            Ok(Part::Parameter { name, operator, argument, quoted })
        } else {
            self.fail("an unclosed `${`")
        }
    }

    fn backticks(&mut self, quoted: bool) -> Parsed<Part> {
        let mut inner = String::new();
        let mut chars = self.rest().chars().peekable();
        let mut length = 0;
        loop {
            let Some(mut next) = chars.next() else { return self.fail("an unclosed backtick") };
            length += next.len_utf8();
            if next == '`' {
                self.at += length;
                return Ok(Part::Substitution { body: parse(&inner, self.budget)?, quoted });
            }
            if let Some(escaped) = chars.next_if(|c| next == '\\' && ("`$\\".contains(*c) || (quoted && *c == '"'))) {
                (next, length) = (escaped, length + 1);
            }
            inner.push(next);
        }
    }

    /// `((…))`, if that is what stands here: `((a) | b)` is two subshells.
    pub fn arithmetic(&mut self) -> Parsed<Option<RawWord>> {
        let Some(inner) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut open = 1_usize;
        let closing = inner.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        });
        self.budget.spend(closing.unwrap_or(inner.len()))?;
        let Some(length) = closing.filter(|length| inner[*length..].starts_with("))")) else { return Ok(None) };
        self.at += length + 4;
        self.expanded_text(&inner[..length]).map(Some)
    }

    fn expanded_text(&mut self, text: &str) -> Parsed<RawWord> {
        let mut word = Vec::new();
        Parser::new(text, self.budget)?.quoted(&mut word, false)?;
        Ok(word)
    }

    /// Reads the bodies that are due after a newline. Like Bash, it lets the end of the text close one.
    pub fn here_documents(&mut self) -> Parsed<()> {
        for document in std::mem::take(&mut self.pending) {
            let mut body = String::new();
            for whole in self.rest().split_inclusive('\n') {
                let line = if document.strip_tabs { whole.trim_start_matches('\t') } else { whole };
                match line.strip_prefix(&document.delimiter) {
                    Some("" | "\n" | "\r\n") => self.at += whole.len(),
                    // `EOF)` closes both the document and the substitution that holds it.
                    Some(after) if after.starts_with(')') && self.budget.depth > 0 => {
                        self.at += whole.len() - after.len()
                    }
                    _ => {
                        body.push_str(line);
                        self.at += whole.len();
                        continue;
                    }
                }
                break;
            }
            let body = if document.quoted {
                vec![Part::Text { text: body, quoted: true }]
            } else {
                self.expanded_text(&body)?
            };
            document.body.get_or_init(|| body);
        }
        Ok(())
    }
}
