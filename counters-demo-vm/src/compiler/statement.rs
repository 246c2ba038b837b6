//! Statements.

use super::Compiler;
use super::emit::PendingJump;
use super::scanner::Kind;
use super::scope::FunctionKind;
use crate::bytecode::Op;

impl Compiler<'_> {
    pub(super) fn statement(&mut self) {
        self.nested(|this| {
            let compile = match this.tokens.current().kind {
                Kind::Print => Self::print_statement,
                Kind::If => Self::if_statement,
                Kind::While => Self::while_statement,
                Kind::For => Self::for_statement,
                Kind::Return => Self::return_statement,
                Kind::LeftBrace => Self::block_statement,
                _ => return this.expression_statement(),
            };
            this.tokens.advance();
            compile(this);
            this.function.free_temporaries();
        });
    }

    /// Compiles declarations up to and including a closing brace.
    pub(super) fn block(&mut self) {
        while !self.tokens.at(Kind::RightBrace) && !self.tokens.at(Kind::Eof) {
            self.declaration();
        }
        self.tokens
            .expect(Kind::RightBrace, "Expect '}' after block.");
    }

    fn block_statement(&mut self) {
        self.function.begin_scope();
        self.block();
        self.end_scope();
    }

    fn expression_statement(&mut self) {
        self.expression();
        self.tokens
            .expect(Kind::Semicolon, "Expect ';' after expression.");
        self.function.free_temporaries();
    }

    fn print_statement(&mut self) {
        let src = self.expression();
        self.tokens
            .expect(Kind::Semicolon, "Expect ';' after value.");
        self.emit(Op::Print { src });
    }

    fn return_statement(&mut self) {
        if self.function.kind == FunctionKind::Script {
            self.tokens.error("Can't return from top-level code.");
        }
        if self.tokens.eat(Kind::Semicolon) {
            return self.emit_default_return();
        }
        if self.function.kind == FunctionKind::Initializer {
            self.tokens
                .error("Can't return a value from an initializer.");
        }
        let src = self.expression();
        self.tokens
            .expect(Kind::Semicolon, "Expect ';' after return value.");
        self.emit(Op::Return { src });
    }

    /// Compiles a condition and its closing token. Returns the jump taken when it is false.
    fn condition(&mut self, closer: Kind, message: &'static str) -> PendingJump {
        let src = self.expression();
        self.tokens.expect(closer, message);
        let jump = self.branch(src, false);
        self.function.free_temporaries();
        jump
    }

    /// Loops over `else if`, so that a chain of any length is not nesting.
    fn if_statement(&mut self) {
        let mut to_end = Vec::new();
        loop {
            self.tokens
                .expect(Kind::LeftParen, "Expect '(' after 'if'.");
            let to_else = self.condition(Kind::RightParen, "Expect ')' after condition.");
            self.statement();
            if !self.tokens.eat(Kind::Else) {
                to_end.push(to_else);
                break;
            }
            to_end.push(self.jump());
            self.land(to_else);
            if !self.tokens.eat(Kind::If) {
                self.statement();
                break;
            }
        }
        for jump in to_end {
            self.land(jump);
        }
    }

    fn while_statement(&mut self) {
        let target = self.pc();
        self.tokens
            .expect(Kind::LeftParen, "Expect '(' after 'while'.");
        let exit = self.condition(Kind::RightParen, "Expect ')' after condition.");
        self.statement();
        self.loop_to(target);
        self.land(exit);
    }

    fn for_statement(&mut self) {
        self.function.begin_scope();
        self.tokens
            .expect(Kind::LeftParen, "Expect '(' after 'for'.");
        if self.tokens.eat(Kind::Var) {
            self.var_declaration();
        } else if !self.tokens.eat(Kind::Semicolon) {
            self.expression_statement();
        }

        let target = self.pc();
        let exit = (!self.tokens.eat(Kind::Semicolon))
            .then(|| self.condition(Kind::Semicolon, "Expect ';' after loop condition."));

        // The increment moves behind the body, so that the loop has one backward jump.
        let increment_start = self.pc();
        if !self.tokens.eat(Kind::RightParen) {
            self.expression();
            self.function.free_temporaries();
            self.tokens
                .expect(Kind::RightParen, "Expect ')' after for clauses.");
        }
        let increment = self.detach(increment_start);

        self.statement();
        self.reattach(increment);
        self.loop_to(target);
        if let Some(exit) = exit {
            self.land(exit);
        }
        self.end_scope();
    }
}
