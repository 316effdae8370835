//! Bash's grammar of commands. Words are in `words`.
//!
//! The parser never backtracks and counts its depth, so it takes linear time and bounded stack on any input.

use std::cell::OnceCell;
use std::rc::Rc;

use super::syntax::{Assignment, Node, Part, RawWord, Redirect, bare, is_name, is_name_byte};
use super::{Budget, Unreadable};
use crate::base::text;

pub(super) type Parsed<T> = Result<T, Unreadable>;

const CLOSERS: [&str; 8] = ["then", "elif", "else", "fi", "do", "done", "esac", "}"];

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub at: usize,
    pub budget: &'a mut Budget,
    /// Here-documents whose bodies start after the next newline.
    pub pending: Vec<Pending>,
}

pub(super) struct Pending {
    pub delimiter: String,
    pub quoted: bool,
    pub strip_tabs: bool,
    pub body: Rc<OnceCell<RawWord>>,
}

pub(super) fn parse(source: &str, budget: &mut Budget) -> Parsed<Node> {
    let mut parser = Parser::new(source, budget)?;
    let node = parser.list()?;
    if parser.at < source.len() { parser.fail("an unexpected word or operator") } else { Ok(node) }
}

pub(super) fn ends_word(byte: u8) -> bool {
    b" \t\n;&|()<>".contains(&byte)
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, budget: &'a mut Budget) -> Parsed<Self> {
        budget.spend(source.len())?;
        Ok(Self { source, at: 0, budget, pending: Vec::new() })
    }

    pub fn rest(&self) -> &'a str {
        &self.source[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.source.as_bytes().get(self.at).copied()
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn fail<T>(&self, cause: &'static str) -> Parsed<T> {
        Err(Unreadable::Syntax { line: text::line_of(self.source, self.at), cause })
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.budget.descend()?;
        let result = parse(self);
        self.budget.ascend();
        result
    }

    fn skip_blanks(&mut self) {
        while self.eat(" ") || self.eat("\t") || self.eat("\\\n") || (self.rest().starts_with("\r\n") && self.eat("\r"))
        {
        }
        if self.peek() == Some(b'#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    pub fn skip_lines(&mut self) -> Parsed<()> {
        self.skip_blanks();
        while self.eat("\n") {
            self.here_documents()?;
            self.skip_blanks();
        }
        Ok(())
    }

    fn at_keyword(&self, keyword: &str) -> bool {
        let after = self.rest().strip_prefix(keyword);
        after.is_some_and(|after| after.bytes().next().is_none_or(|byte| ends_word(byte) || byte == b'\r'))
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.at_keyword(keyword) && self.eat(keyword)
    }

    fn expect(&mut self, keyword: &str, cause: &'static str) -> Parsed<()> {
        if self.keyword(keyword) { Ok(()) } else { self.fail(cause) }
    }

    /// Commands up to the end, a closing parenthesis or a closing keyword.
    pub fn list(&mut self) -> Parsed<Node> {
        let mut items = Vec::new();
        loop {
            self.skip_lines()?;
            let closed = [")", ";;", ";&"].iter().any(|token| self.rest().starts_with(token));
            if closed || self.peek().is_none() || CLOSERS.iter().any(|closer| self.at_keyword(closer)) {
                return Ok(Node::Sequence(items));
            }
            let start = items.len();
            items.push(self.pipeline()?);
            while self.eat("&&") || self.eat("||") {
                self.skip_lines()?;
                items.push(self.pipeline()?);
            }
            if self.eat("&") {
                let background = items.split_off(start);
                items.push(Node::Subshell(Box::new(Node::Sequence(background))));
            } else if !self.rest().starts_with(";;") && !self.rest().starts_with(";&") {
                self.eat(";");
            }
        }
    }

    /// The commands between parentheses, of which the opening one has been read.
    pub fn parenthesised(&mut self) -> Parsed<Node> {
        let body = self.list()?;
        if self.eat(")") { Ok(body) } else { self.fail("an unclosed parenthesis") }
    }

    fn pipeline(&mut self) -> Parsed<Node> {
        while ["!", "coproc", "time -p", "time"].iter().any(|prefix| self.keyword(prefix)) {}
        let mut stages = vec![self.command()?];
        while !self.rest().starts_with("||") && (self.eat("|&") || self.eat("|")) {
            self.skip_lines()?;
            stages.push(self.command()?);
        }
        Ok(if stages.len() == 1 { stages.remove(0) } else { Node::Pipeline(stages) })
    }

    fn command(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        self.budget.word()?;
        let Some(node) = self.nested(Self::compound)? else { return self.simple() };
        let mut redirects = Vec::new();
        while let Some(redirect) = self.redirect()? {
            redirects.push(redirect);
        }
        Ok(if redirects.is_empty() { node } else { Node::Redirected(Box::new(node), redirects) })
    }

    fn compound(&mut self) -> Parsed<Option<Node>> {
        Ok(Some(if let Some(arithmetic) = self.arithmetic()? {
            Node::Words(vec![arithmetic])
        } else if self.eat("(") {
            Node::Subshell(Box::new(self.parenthesised()?))
        } else if self.keyword("{") {
            self.list_until("}", "an unclosed brace")?
        } else if self.keyword("if") {
            self.conditional()?
        } else if self.keyword("while") || self.keyword("until") {
            Node::Sequence(vec![self.list()?, self.loop_body()?])
        } else if self.keyword("for") || self.keyword("select") {
            self.for_loop()?
        } else if self.keyword("case") {
            self.case()?
        } else if self.keyword("[[") {
            self.test()?
        } else if self.keyword("function") {
            self.skip_blanks();
            let name = self.name_until(|byte| !ends_word(byte));
            self.empty_parentheses();
            self.function(name)?
        } else {
            return Ok(None);
        }))
    }

    fn list_until(&mut self, closer: &str, cause: &'static str) -> Parsed<Node> {
        let body = self.list()?;
        self.expect(closer, cause).map(|()| body)
    }

    pub fn name_until(&mut self, keep: impl Fn(u8) -> bool) -> String {
        let name = &self.rest()[..self.rest().bytes().take_while(|byte| keep(*byte)).count()];
        self.at += name.len();
        name.to_owned()
    }

    fn empty_parentheses(&mut self) -> bool {
        self.skip_blanks();
        let after =
            self.rest().strip_prefix('(').and_then(|rest| rest.trim_start_matches([' ', '\t']).strip_prefix(')'));
        after.inspect(|after| self.at = self.source.len() - after.len()).is_some()
    }

    fn function(&mut self, name: String) -> Parsed<Node> {
        self.skip_lines()?;
        Ok(Node::Function { name, body: Rc::new(self.nested(Self::command)?) })
    }

    fn conditional(&mut self) -> Parsed<Node> {
        let (mut parts, mut branches) = (Vec::new(), Vec::new());
        loop {
            parts.push(self.list_until("then", "an `if` without `then`")?);
            branches.push(self.list()?);
            if !self.keyword("elif") {
                break;
            }
        }
        if self.keyword("else") {
            branches.push(self.list()?);
        }
        self.expect("fi", "an `if` without `fi`")?;
        parts.push(Node::Branches(branches));
        Ok(Node::Sequence(parts))
    }

    fn loop_body(&mut self) -> Parsed<Node> {
        self.skip_lines()?;
        if self.keyword("{") {
            return self.list_until("}", "an unclosed brace");
        }
        self.expect("do", "a loop without `do`")?;
        self.list_until("done", "a loop without `done`")
    }

    fn for_loop(&mut self) -> Parsed<Node> {
        self.skip_blanks();
        let (mut name, mut items) = (String::new(), Vec::new());
        if let Some(arithmetic) = self.arithmetic()? {
            items.push(vec![Part::Opaque(arithmetic)]);
        } else {
            name = self.name_until(is_name_byte);
            self.skip_lines()?;
            if self.keyword("in") {
                while let Some(word) = self.next_word()? {
                    items.push(word);
                }
            } else {
                items.push(vec![Part::Parameter {
                    name: "@".into(),
                    operator: String::new(),
                    argument: vec![],
                    quoted: true,
                }]);
            }
        }
        self.skip_blanks();
        self.eat(";");
        Ok(Node::For { name, items, body: Box::new(self.loop_body()?) })
    }

    fn case(&mut self) -> Parsed<Node> {
        let mut words: Vec<_> = self.next_word()?.into_iter().collect();
        let mut branches = Vec::new();
        self.skip_lines()?;
        self.expect("in", "a `case` without `in`")?;
        loop {
            self.skip_lines()?;
            if self.keyword("esac") {
                return Ok(Node::Sequence(vec![Node::Words(words), Node::Branches(branches)]));
            }
            self.eat("(");
            while let Some(pattern) = self.next_word()? {
                words.push(pattern);
                self.skip_blanks();
                self.eat("|");
            }
            if !self.eat(")") {
                return self.fail("a `case` without `esac`");
            }
            branches.push(self.list()?);
            let _ = self.eat(";;&") || self.eat(";;") || self.eat(";&");
        }
    }

    /// `[[ … ]]`, in which the shell's operators are only text.
    fn test(&mut self) -> Parsed<Node> {
        let mut words = Vec::new();
        loop {
            self.skip_lines()?;
            if self.keyword("]]") {
                return Ok(Node::Words(words));
            }
            match self.next_word()? {
                Some(word) => words.push(word),
                None if self.peek().is_some() => self.at += 1,
                None => return self.fail("a `[[` without `]]`"),
            }
        }
    }

    pub fn next_word(&mut self) -> Parsed<Option<RawWord>> {
        self.skip_blanks();
        self.word()
    }

    fn simple(&mut self) -> Parsed<Node> {
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::<RawWord>::new(), Vec::new());
        loop {
            if let Some(redirect) = self.redirect()? {
                redirects.push(redirect);
            } else if let Some(assignment) = if words.is_empty() { self.assignment()? } else { None } {
                assignments.push(assignment);
            } else if let Some(word) = self.word()? {
                if words.is_empty() && self.empty_parentheses() {
                    return self.function(bare(&word).unwrap_or_default().to_owned());
                }
                words.push(word);
            } else if self.peek() == Some(b'(') || (words.is_empty() && assignments.is_empty() && redirects.is_empty())
            {
                return self.fail("an unexpected operator or end");
            } else {
                return Ok(Node::Simple { assignments, words, redirects });
            }
        }
    }

    fn assignment(&mut self) -> Parsed<Option<Assignment>> {
        let rest = self.rest();
        let (name, after) = rest.split_at(rest.bytes().take_while(|byte| is_name_byte(*byte)).count());
        if !is_name(name) {
            return Ok(None);
        }
        // A subscript that runs something is left to be read as an ordinary word.
        let subscript = after
            .strip_prefix('[')
            .and_then(|inner| inner[inner.find(|c| "](`\n;".contains(c) || c == '[')?..].strip_prefix(']'));
        let operator = subscript.unwrap_or(after);
        let Some(value) = operator.strip_prefix('=').or_else(|| operator.strip_prefix("+=")) else { return Ok(None) };
        self.at = self.source.len() - value.len();
        let value = if self.eat("(") { vec![self.array()?] } else { self.word_here()?.unwrap_or_default() };
        Ok(Some(Assignment { name: name.to_owned(), partial: !after.starts_with('='), value }))
    }

    fn redirect(&mut self) -> Parsed<Option<Redirect>> {
        self.skip_blanks();
        let rest = self.rest();
        let named = rest
            .strip_prefix('{')
            .and_then(|r| r.trim_start_matches(|c: char| c.is_ascii() && is_name_byte(c as u8)).strip_prefix('}'));
        let after = named.unwrap_or_else(|| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let operators = ["<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">"];
        let Some(operator) = operators.into_iter().find(|operator| after.starts_with(operator)) else {
            return Ok(None);
        };
        if after.starts_with("<(") || after.starts_with(">(") || (operator.starts_with('&') && after.len() < rest.len())
        {
            return Ok(None);
        }
        self.at = self.source.len() - after.len() + operator.len();
        self.skip_blanks();
        let start = self.at;
        let Some(target) = self.word()? else { return self.fail("a redirection without a target") };
        let is_descriptor =
            bare(&target).is_none_or(|text| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-'));
        Ok(Some(match operator {
            "<<<" => Redirect::Text(Rc::new(target.into())),
            "<<" | "<<-" => {
                let written = &self.source[start..self.at];
                let body = Rc::new(OnceCell::new());
                self.pending.push(Pending {
                    delimiter: written.replace(['\'', '"', '\\'], ""),
                    quoted: written.contains(['\'', '"', '\\']),
                    strip_tabs: operator == "<<-",
                    body: Rc::clone(&body),
                });
                Redirect::Text(body)
            }
            "<&" | ">&" if is_descriptor => Redirect::Duplicate(target),
            "<" | "<>" | "<&" => Redirect::Read(target),
            _ => Redirect::Write { target, append: operator.ends_with(">>") },
        }))
    }
}
