//! A cursor over the tokens, with error reporting and recovery.

use std::fmt::{self, Write};

use super::scanner::{Kind, Token};

/// A mistake in the source. It displays as `[line 1] Error at 'x': ...`.
#[derive(Debug)]
pub struct CompileError {
    line: u32,
    place: String,
    message: String,
}

impl CompileError {
    pub(super) fn in_file(message: &str) -> Self {
        Self {
            line: 1,
            place: String::new(),
            message: message.to_owned(),
        }
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[line {}] Error", self.line)?;
        // A string literal can hold terminal escapes.
        for c in self.place.chars() {
            if c.is_control() && !matches!(c, '\n' | '\t') {
                write!(f, "{}", c.escape_default())?;
            } else {
                f.write_char(c)?;
            }
        }
        write!(f, ": {}", self.message)
    }
}

pub struct Tokens<'s> {
    tokens: Vec<Token<'s>>,
    position: usize,
    pub previous: Token<'s>,
    pub errors: Vec<CompileError>,
    /// Set from an error to the next statement, to hide the errors that follow from it.
    recovering: bool,
    abandoned: bool,
}

impl<'s> Tokens<'s> {
    pub fn new(tokens: Vec<Token<'s>>) -> Self {
        let previous = tokens[0];
        let mut this = Self {
            tokens,
            position: 0,
            previous,
            errors: Vec::new(),
            recovering: false,
            abandoned: false,
        };
        this.skip_scan_errors();
        this
    }

    pub fn current(&self) -> Token<'s> {
        self.tokens[self.position]
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.current().kind == kind
    }

    pub fn advance(&mut self) -> Token<'s> {
        self.previous = self.current();
        if !self.at(Kind::Eof) {
            self.position += 1;
            self.skip_scan_errors();
        }
        self.previous
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let found = self.at(kind);
        if found {
            self.advance();
        }
        found
    }

    /// Returns the expected token or, after reporting `message`, the one before it.
    pub fn expect(&mut self, kind: Kind, message: &str) -> Token<'s> {
        if !self.eat(kind) {
            self.error_at(self.current(), message);
        }
        self.previous
    }

    /// Whether the rest of the current expression might call or assign. It looks only a short
    /// way ahead, and says yes when in doubt.
    pub fn side_effect_ahead(&self) -> bool {
        const LOOKAHEAD: usize = 48;
        let mut depth = 0;
        for pair in self.tokens[self.position.saturating_sub(1)..]
            .windows(2)
            .take(LOOKAHEAD)
        {
            match (pair[0].kind, pair[1].kind) {
                (_, Kind::Equal) => return true,
                (Kind::Identifier | Kind::This | Kind::RightParen, Kind::LeftParen) => return true,
                (_, Kind::LeftParen) => depth += 1,
                (_, Kind::RightParen) if depth > 0 => depth -= 1,
                (_, Kind::RightParen | Kind::Comma | Kind::Semicolon) => return false,
                _ => {}
            }
        }
        true
    }

    pub fn error(&mut self, message: &str) {
        self.error_at(self.previous, message);
    }

    pub fn error_at(&mut self, token: Token<'_>, message: &str) {
        if std::mem::replace(&mut self.recovering, true) {
            return;
        }
        let place = match token.kind {
            Kind::Eof => " at end".to_owned(),
            Kind::Error => String::new(),
            _ => format!(" at '{}'", token.text.replace("\r\n", "\n")),
        };
        self.errors.push(CompileError {
            line: token.line,
            place,
            message: message.to_owned(),
        });
    }

    /// Reports an error that there is no recovering from, and skips the rest of the source.
    pub fn abandon(&mut self, message: &str) {
        self.error_at(self.current(), message);
        self.position = self.tokens.len() - 1;
        self.abandoned = true;
    }

    /// After an error, skips to what looks like the start of a statement.
    pub fn synchronize(&mut self) {
        use Kind::*;
        if !self.recovering || self.abandoned {
            return;
        }
        self.recovering = false;
        while self.previous.kind != Semicolon
            && !matches!(
                self.current().kind,
                Class | Fun | Var | For | If | While | Print | Return | Eof
            )
        {
            self.advance();
        }
    }

    fn skip_scan_errors(&mut self) {
        while self.at(Kind::Error) {
            self.error_at(self.current(), self.current().text);
            self.position += 1;
        }
    }
}
