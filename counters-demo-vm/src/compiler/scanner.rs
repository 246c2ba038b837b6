//! Source text to tokens.

use counters_core::prelude::*;

use crate::stats::Phase;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    LeftParen,
    RightParen,
    LeftBrace,
    RightBrace,
    Comma,
    Dot,
    Semicolon,
    Minus,
    Plus,
    Slash,
    Star,
    Bang,
    BangEqual,
    Equal,
    EqualEqual,
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
    Identifier,
    String,
    Number,
    And,
    Class,
    Else,
    False,
    For,
    Fun,
    If,
    Nil,
    Or,
    Print,
    Return,
    Super,
    This,
    True,
    Var,
    While,
    /// Text that is no token. The token's `text` is the message.
    Error,
    Eof,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    /// The line on which the token ends.
    pub line: u32,
    /// The character at which the token starts, from 1.
    pub column: u32,
}

/// Returns the tokens of `source`. The last one is [`Kind::Eof`].
#[timed(Phase::Scan)]
pub fn scan(source: &str) -> Vec<Token<'_>> {
    let rest = source.strip_prefix('\u{feff}').unwrap_or(source);
    let mut scanner = Scanner {
        rest,
        line: 1,
        column: 1,
    };
    let mut tokens = Vec::new();
    loop {
        let token = scanner.token();
        tokens.push(token);
        if token.kind == Kind::Eof {
            return tokens;
        }
    }
}

struct Scanner<'s> {
    rest: &'s str,
    line: u32,
    column: u32,
}

impl<'s> Scanner<'s> {
    fn token(&mut self) -> Token<'s> {
        self.skip_blanks();
        let (start, column) = (self.rest, self.column);
        let kind = self.kind();
        let text = &start[..start.len() - self.rest.len()];
        let (kind, text) = match kind {
            Ok(Kind::Identifier) => (keyword(text).unwrap_or(Kind::Identifier), text),
            Ok(kind) => (kind, text),
            Err(message) => (Kind::Error, message),
        };
        Token {
            kind,
            text,
            line: self.line,
            column,
        }
    }

    fn kind(&mut self) -> Result<Kind, &'static str> {
        let Some(first) = self.bump() else {
            return Ok(Kind::Eof);
        };
        Ok(match first {
            '(' => Kind::LeftParen,
            ')' => Kind::RightParen,
            '{' => Kind::LeftBrace,
            '}' => Kind::RightBrace,
            ',' => Kind::Comma,
            '.' => Kind::Dot,
            ';' => Kind::Semicolon,
            '-' => Kind::Minus,
            '+' => Kind::Plus,
            '/' => Kind::Slash,
            '*' => Kind::Star,
            '!' if self.eat('=') => Kind::BangEqual,
            '!' => Kind::Bang,
            '=' if self.eat('=') => Kind::EqualEqual,
            '=' => Kind::Equal,
            '>' if self.eat('=') => Kind::GreaterEqual,
            '>' => Kind::Greater,
            '<' if self.eat('=') => Kind::LessEqual,
            '<' => Kind::Less,
            '"' => {
                self.eat_while(|c| c != '"');
                self.bump().ok_or("Unterminated string.")?;
                Kind::String
            }
            '0'..='9' => {
                self.eat_while(|c| c.is_ascii_digit());
                if let [b'.', b'0'..=b'9', ..] = self.rest.as_bytes() {
                    self.bump();
                    self.eat_while(|c| c.is_ascii_digit());
                }
                Kind::Number
            }
            'a'..='z' | 'A'..='Z' | '_' => {
                self.eat_while(|c| c.is_ascii_alphanumeric() || c == '_');
                Kind::Identifier
            }
            _ => return Err("Unexpected character."),
        })
    }

    fn skip_blanks(&mut self) {
        loop {
            self.eat_while(|c| matches!(c, ' ' | '\t' | '\r' | '\n'));
            if !self.rest.starts_with("//") {
                return;
            }
            self.eat_while(|c| c != '\n');
        }
    }

    fn bump(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let next = chars.next()?;
        self.rest = chars.as_str();
        if next == '\n' {
            self.line += 1;
            self.column = 0;
        }
        self.column += 1;
        Some(next)
    }

    fn eat(&mut self, expected: char) -> bool {
        self.rest.starts_with(expected) && self.bump().is_some()
    }

    fn eat_while(&mut self, accept: impl Fn(char) -> bool) {
        while self.rest.starts_with(&accept) {
            self.bump();
        }
    }
}

fn keyword(text: &str) -> Option<Kind> {
    Some(match text {
        "and" => Kind::And,
        "class" => Kind::Class,
        "else" => Kind::Else,
        "false" => Kind::False,
        "for" => Kind::For,
        "fun" => Kind::Fun,
        "if" => Kind::If,
        "nil" => Kind::Nil,
        "or" => Kind::Or,
        "print" => Kind::Print,
        "return" => Kind::Return,
        "super" => Kind::Super,
        "this" => Kind::This,
        "true" => Kind::True,
        "var" => Kind::Var,
        "while" => Kind::While,
        _ => return None,
    })
}
