//! Declarations of variables, functions and classes.

use std::mem;

use super::scanner::Kind;
use super::scope::{FunctionKind, FunctionState};
use super::{ClassState, Compiler};
use crate::bytecode::{INIT, Op, Reg};
use crate::limits::MAX_ARITY;

impl<'s> Compiler<'s> {
    pub(super) fn declaration(&mut self) {
        if self.tokens.eat(Kind::Class) {
            self.nested(Self::class_declaration);
        } else if self.tokens.eat(Kind::Fun) {
            self.nested(Self::fun_declaration);
        } else if self.tokens.eat(Kind::Var) {
            self.var_declaration();
        } else {
            self.statement();
        }
        self.tokens.synchronize();
    }

    pub(super) fn var_declaration(&mut self) {
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect variable name.");
        let variable = self.declare(name.text);
        let value = if self.tokens.eat(Kind::Equal) {
            self.push_expression()
        } else {
            self.push(|dst| Op::Nil { dst })
        };
        self.tokens
            .expect(Kind::Semicolon, "Expect ';' after variable declaration.");
        self.define(variable, value);
    }

    fn fun_declaration(&mut self) {
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect function name.");
        let variable = self.declare(name.text);
        // A function can call itself.
        self.function.mark_defined();
        let closure = self.push_closure(name.text, FunctionKind::Function);
        self.define(variable, closure);
    }

    /// Compiles parameters and a body.
    fn push_closure(&mut self, name: &str, kind: FunctionKind) -> Reg {
        self.enclosing
            .push(mem::replace(&mut self.function, FunctionState::new(kind)));
        self.function.chunk.name = Some(name.into());
        if kind != FunctionKind::Function {
            self.function.chunk.class = self.class.map(|class| class.name.into());
        }
        self.function.begin_scope();
        self.parameters();
        self.tokens
            .expect(Kind::LeftBrace, "Expect '{' before function body.");
        self.block();
        self.emit_default_return();

        let outer = self.enclosing.pop().expect("pushed above");
        let chunk = self.program.chunks.len() as u32;
        self.program
            .chunks
            .push(mem::replace(&mut self.function, outer).chunk);
        self.count_constant();
        self.push(|dst| Op::Closure { dst, chunk })
    }

    fn parameters(&mut self) {
        self.tokens
            .expect(Kind::LeftParen, "Expect '(' after function name.");
        let mut count = 0;
        if !self.tokens.at(Kind::RightParen) {
            loop {
                count += 1;
                if count > MAX_ARITY {
                    self.tokens.error_at(
                        self.tokens.current(),
                        "Can't have more than 255 parameters.",
                    );
                }
                let name = self
                    .tokens
                    .expect(Kind::Identifier, "Expect parameter name.");
                let parameter = self.declare(name.text);
                self.define(parameter, self.function.top);
                if !self.tokens.eat(Kind::Comma) {
                    break;
                }
            }
        }
        self.tokens
            .expect(Kind::RightParen, "Expect ')' after parameters.");
        self.function.chunk.arity = count as u8;
    }

    fn class_declaration(&mut self) {
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect class name.")
            .text;
        let variable = self.declare(name);
        let symbol = self.names.intern(name);
        let class = self.push(|dst| Op::Class { dst, name: symbol });
        self.define(variable, class);

        self.function.begin_scope();
        let superclass = self.tokens.eat(Kind::Less).then(|| self.superclass(name));
        let class = self.load(variable);
        if let Some(superclass) = superclass {
            self.emit(Op::Inherit { class, superclass });
        }

        let outer = self.class.replace(ClassState {
            name,
            has_superclass: superclass.is_some(),
        });
        self.tokens
            .expect(Kind::LeftBrace, "Expect '{' before class body.");
        while !self.tokens.at(Kind::RightBrace) && !self.tokens.at(Kind::Eof) {
            self.method(class);
        }
        self.tokens
            .expect(Kind::RightBrace, "Expect '}' after class body.");
        self.class = outer;
        self.end_scope();
    }

    /// Stores the superclass in a local named `super`, for methods to capture.
    fn superclass(&mut self, subclass: &str) -> Reg {
        let name = self
            .tokens
            .expect(Kind::Identifier, "Expect superclass name.")
            .text;
        let superclass = self.push_variable(name);
        if name == subclass {
            self.tokens.error("A class can't inherit from itself.");
        }
        let variable = self.declare("super");
        self.define(variable, superclass);
        superclass
    }

    fn method(&mut self, class: Reg) {
        let text = self
            .tokens
            .expect(Kind::Identifier, "Expect method name.")
            .text;
        let name = self.symbol(text);
        let kind = if name == INIT {
            FunctionKind::Initializer
        } else {
            FunctionKind::Method
        };
        let closure = self.push_closure(text, kind);
        self.emit(Op::Method {
            class,
            closure,
            name,
        });
        self.function.top = closure;
    }
}
