//! Expressions, by precedence climbing. Each returns the register that holds its value: a
//! temporary, or the register of a local variable.

use super::Compiler;
use super::scanner::{Kind, Token};
use super::scope::Variable;
use crate::bytecode::{Binary, Op, Reg};
use crate::limits::MAX_ARITY;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precedence {
    Assignment,
    Or,
    And,
    Equality,
    Comparison,
    Term,
    Factor,
    Unary,
    Call,
}

enum Infix {
    /// Skips the right operand if the truth of the left one is this.
    ShortCircuit(bool),
    Binary(fn(Binary) -> Op),
    Call,
    Dot,
}

/// Returns what an operator does, how tightly it binds, and how tightly its right operand must.
fn infix(kind: Kind) -> Option<(Infix, Precedence, Precedence)> {
    use Precedence::*;
    Some(match kind {
        Kind::Or => (Infix::ShortCircuit(true), Or, And),
        Kind::And => (Infix::ShortCircuit(false), And, Equality),
        Kind::EqualEqual => (Infix::Binary(Op::Equal), Equality, Comparison),
        Kind::BangEqual => (Infix::Binary(Op::NotEqual), Equality, Comparison),
        Kind::Less => (Infix::Binary(Op::Less), Comparison, Term),
        Kind::LessEqual => (Infix::Binary(Op::LessEqual), Comparison, Term),
        Kind::Greater => (Infix::Binary(Op::Greater), Comparison, Term),
        Kind::GreaterEqual => (Infix::Binary(Op::GreaterEqual), Comparison, Term),
        Kind::Plus => (Infix::Binary(Op::Add), Term, Factor),
        Kind::Minus => (Infix::Binary(Op::Subtract), Term, Factor),
        Kind::Star => (Infix::Binary(Op::Multiply), Factor, Unary),
        Kind::Slash => (Infix::Binary(Op::Divide), Factor, Unary),
        Kind::LeftParen => (Infix::Call, Call, Call),
        Kind::Dot => (Infix::Dot, Call, Call),
        _ => return None,
    })
}

impl<'s> Compiler<'s> {
    pub(super) fn expression(&mut self) -> Reg {
        self.operand(Precedence::Assignment)
    }

    /// Compiles an expression into a new temporary.
    pub(super) fn push_expression(&mut self) -> Reg {
        let dst = self.function.top;
        let src = self.expression();
        self.settle(dst, src)
    }

    fn operand(&mut self, weakest: Precedence) -> Reg {
        self.nested(|this| this.operators(weakest))
    }

    fn operators(&mut self, weakest: Precedence) -> Reg {
        let dst = self.function.top;
        let can_assign = weakest == Precedence::Assignment;
        let Some(mut left) = self.prefix(can_assign) else {
            self.tokens.error("Expect expression.");
            return dst;
        };
        while let Some((operator, precedence, right)) = infix(self.tokens.current().kind)
            && precedence >= weakest
        {
            self.tokens.advance();
            left = match operator {
                Infix::ShortCircuit(when) => self.short_circuit(dst, left, when, right),
                Infix::Binary(op) => {
                    let left = self.protect(dst, left);
                    let right = self.operand(right);
                    self.emit_into(dst, op(Binary { dst, left, right }))
                }
                Infix::Call => {
                    let base = self.settle(dst, left);
                    let argc = self.arguments();
                    self.emit_into(base, Op::Call { base, argc })
                }
                Infix::Dot => self.property(dst, left, can_assign),
            };
        }
        if can_assign && self.tokens.eat(Kind::Equal) {
            self.tokens.error("Invalid assignment target.");
        }
        left
    }

    /// Copies a local that is a left operand, if the right operand might change it.
    fn protect(&mut self, dst: Reg, left: Reg) -> Reg {
        let is_assignable_local = (1..dst).contains(&left);
        if is_assignable_local && self.tokens.side_effect_ahead() {
            self.settle(dst, left)
        } else {
            left
        }
    }

    fn prefix(&mut self, can_assign: bool) -> Option<Reg> {
        let dst = self.function.top;
        let token = self.tokens.advance();
        if matches!(token.kind, Kind::Number | Kind::String) {
            self.count_constant();
        }
        let op = match token.kind {
            Kind::Nil => Op::Nil { dst },
            Kind::True => Op::Bool { dst, value: true },
            Kind::False => Op::Bool { dst, value: false },
            Kind::Number => Op::Number {
                dst,
                value: token.text.parse().ok()?,
            },
            Kind::String => Op::String {
                dst,
                index: self.strings.intern(token.text.trim_matches('"')),
            },
            Kind::Bang => Op::Not {
                dst,
                src: self.operand(Precedence::Unary),
            },
            Kind::Minus => Op::Negate {
                dst,
                src: self.operand(Precedence::Unary),
            },
            Kind::LeftParen => {
                let inner = self.expression();
                self.tokens
                    .expect(Kind::RightParen, "Expect ')' after expression.");
                return Some(inner);
            }
            Kind::Identifier => return Some(self.variable(token, can_assign)),
            Kind::This => {
                if self.class.is_none() {
                    self.tokens.error("Can't use 'this' outside of a class.");
                }
                return Some(self.variable(token, false));
            }
            Kind::Super => self.super_method(),
            _ => return None,
        };
        Some(self.emit_into(dst, op))
    }

    fn variable(&mut self, name: Token<'s>, can_assign: bool) -> Reg {
        let variable = self.resolve(name.text);
        if !(can_assign && self.tokens.eat(Kind::Equal)) {
            return self.load(variable);
        }
        let first_temporary = self.function.top;
        let src = self.expression();
        match variable {
            Variable::Local(local) => {
                self.store_local(local, src, first_temporary);
                return local;
            }
            Variable::Upvalue(index) => self.emit(Op::SetUpvalue { index, src }),
            Variable::Global(name) => self.emit(Op::SetGlobal { name, src }),
        }
        src
    }

    fn short_circuit(&mut self, dst: Reg, left: Reg, when: bool, right: Precedence) -> Reg {
        self.settle(dst, left);
        let skip = self.branch(dst, when);
        self.function.top = dst;
        let right = self.operand(right);
        self.settle(dst, right);
        self.land(skip);
        dst
    }

    fn property(&mut self, dst: Reg, object: Reg, can_assign: bool) -> Reg {
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect property name after '.'.");
        let site = self.site(name);
        if can_assign && self.tokens.eat(Kind::Equal) {
            let object = self.protect(dst, object);
            let src = self.expression();
            self.emit(Op::SetProperty { object, src, site });
            src
        } else if self.tokens.eat(Kind::LeftParen) {
            let base = self.settle(dst, object);
            let argc = self.arguments();
            self.emit_into(base, Op::Invoke { base, argc, site })
        } else {
            self.emit_into(dst, Op::GetProperty { dst, object, site })
        }
    }

    fn super_method(&mut self) -> Op {
        match self.class {
            None => self.tokens.error("Can't use 'super' outside of a class."),
            Some(class) if class.has_superclass => {}
            Some(_) => self
                .tokens
                .error("Can't use 'super' in a class with no superclass."),
        }
        self.tokens.expect(Kind::Dot, "Expect '.' after 'super'.");
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect superclass method name.");
        let site = self.site(name);
        let base = self.push_variable("this");
        let argc = self.tokens.eat(Kind::LeftParen).then(|| self.arguments());
        let class = match self.resolve("super") {
            Variable::Upvalue(index) => self.push(|dst| Op::GetSuperclass { dst, index }),
            // Reported above.
            Variable::Local(_) | Variable::Global(_) => base,
        };
        match argc {
            Some(argc) => Op::InvokeSuper {
                base,
                argc,
                class,
                site,
            },
            None => Op::GetSuper { base, class, site },
        }
    }

    fn arguments(&mut self) -> u8 {
        let mut count = 0;
        if !self.tokens.at(Kind::RightParen) {
            loop {
                self.push_expression();
                count += 1;
                if count > MAX_ARITY {
                    self.tokens.error("Can't have more than 255 arguments.");
                }
                if !self.tokens.eat(Kind::Comma) {
                    break;
                }
            }
        }
        self.tokens
            .expect(Kind::RightParen, "Expect ')' after arguments.");
        count as u8
    }
}
