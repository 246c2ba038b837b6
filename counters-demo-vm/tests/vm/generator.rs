//! Random Lox programs that end, and that mostly get their types right.

use fastrand::Rng;

/// More fields than an instance stores inline.
const FIELDS: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];
const CLASSES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Number,
    /// A number that only its loop assigns.
    Counter,
    Object,
    /// Takes a number and returns one.
    Function,
    Any,
}

pub fn program(seed: u64) -> String {
    let variables = [
        ("n", Type::Number),
        ("o", Type::Object),
        ("f", Type::Function),
        ("any", Type::Any),
    ];
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        variables: variables.map(|(name, kind)| (name.to_owned(), kind)).into(),
        names: 0,
        in_function: false,
    };
    let classes: String = (0..CLASSES).map(|index| generator.class(index)).collect();
    let setup = generator.statements(3, 2);
    generator.variables.push(("round".into(), Type::Counter));
    let round = generator.statements(5, 2);
    format!(
        "var fuel = 40; var n = 1; var any; fun f(x) {{ return x; }} fun twice(x) {{ return x + x; }}
         {classes} var o = C0(0);
         {setup} for (var round = 0; round < 24; round = round + 1) {{ fuel = 12; {round} print n; }}
         print any; print o.a;"
    )
}

struct Generator {
    rng: Rng,
    variables: Vec<(String, Type)>,
    names: usize,
    in_function: bool,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.rng.choice(choices).unwrap()
    }

    fn variable(&mut self, types: &[Type]) -> String {
        let fitting: Vec<_> = self
            .variables
            .iter()
            .filter(|(_, kind)| types.contains(kind))
            .collect();
        self.rng.choice(fitting).unwrap().0.clone()
    }

    fn declare(&mut self, kind: Type) -> String {
        self.names += 1;
        self.variables.push((format!("v{}", self.names), kind));
        format!("v{}", self.names)
    }

    fn scoped(&mut self, generate: impl FnOnce(&mut Self) -> String) -> String {
        let (variables, in_function) = (self.variables.len(), self.in_function);
        let text = generate(self);
        self.variables.truncate(variables);
        self.in_function = in_function;
        text
    }

    fn class(&mut self, index: usize) -> String {
        let mut fields = FIELDS;
        self.rng.shuffle(&mut fields);
        let init = fields
            .map(|field| format!("this.{field} = x + {};", self.rng.u8(..9)))
            .concat();
        let method = match self.rng.u8(..3) {
            0 => self.function(1),
            1 if index > 0 => "(x) { return super.m(x) + this.a; }".into(),
            _ => format!("(x) {{ return this.{} - x; }}", self.pick(&FIELDS)),
        };
        let parent = if index > 0 {
            format!("< C{}", self.rng.usize(..index))
        } else {
            String::new()
        };
        format!("class C{index} {parent} {{ init(x) {{ {init} }}\nm{method} }}\n")
    }

    /// Parameters and a body. Every call burns fuel, which bounds recursion.
    fn function(&mut self, depth: u32) -> String {
        self.scoped(|this| {
            this.in_function = true;
            let parameter = this.declare(Type::Number);
            let (body, result) = (this.statements(2, depth), this.number(2));
            format!(
                "({parameter}) {{ if ((fuel = fuel - 1) < 0) return 1;\n{body} return {result}; }}"
            )
        })
    }

    fn statements(&mut self, count: usize, depth: u32) -> String {
        (0..count).map(|_| self.statement(depth) + "\n").collect()
    }

    fn block(&mut self, depth: u32) -> String {
        self.scoped(|this| format!("{{ {} }}", this.statements(2, depth)))
    }

    fn statement(&mut self, depth: u32) -> String {
        let kind = self
            .rng
            .choice([
                Type::Number,
                Type::Number,
                Type::Object,
                Type::Function,
                Type::Any,
            ])
            .unwrap();
        match self.rng.u8(..if depth == 0 { 8 } else { 15 }) {
            0 | 1 => {
                let value = self.value(kind, 2);
                format!("var {} = {value};", self.declare(kind))
            }
            2..=4 => format!("{} = {};", self.variable(&[kind]), self.value(kind, 2)),
            5 => format!(
                "{}.{} = {};",
                self.object(1),
                self.pick(&FIELDS),
                self.number(2)
            ),
            6 if self.in_function => {
                format!("if ({}) return {};", self.condition(1), self.number(1))
            }
            6 | 7 => format!("print {};", self.any(2)),
            8 => format!("if ({}) {}", self.condition(2), self.block(depth - 1)),
            9 => format!(
                "if ({}) {} else {}",
                self.condition(2),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            10 | 11 => self.scoped(|this| {
                let (i, limit) = (this.declare(Type::Counter), this.rng.u8(..5));
                format!(
                    "for (var {i} = 0; {i} < {limit}; {i} = {i} + 1) {}",
                    this.block(depth - 1)
                )
            }),
            12 => {
                // Sooner or later this may be a runtime error, or only a changed type.
                let (counter, victim) = (
                    self.variable(&[Type::Counter, Type::Number]),
                    self.variable(&[Type::Number]),
                );
                format!("if ({counter} == 21) {victim} = {};", self.any(1))
            }
            _ => {
                let name = self.declare(Type::Function);
                let function = self.function(depth - 1);
                format!("fun {name}{function} print {name}({});", self.number(1))
            }
        }
    }

    fn value(&mut self, kind: Type, depth: u32) -> String {
        match kind {
            Type::Number | Type::Counter => self.number(depth),
            Type::Object => self.object(depth),
            Type::Function if self.rng.bool() => format!("{}.m", self.object(depth)),
            Type::Function => self.variable(&[Type::Function]),
            Type::Any => self.any(depth),
        }
    }

    fn number(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 3 } else { 14 }) {
            0 => self.pick(&["0", "1", "2", "3", "0.5", "17"]).into(),
            1 | 2 => self.variable(&[Type::Number, Type::Counter]),
            3..=6 => format!(
                "({} {} {})",
                self.number(inner),
                self.pick(&["+", "+", "-", "-", "*", "/"]),
                self.number(inner)
            ),
            7 => format!("-{}", self.number(inner)),
            8 => format!(
                "({} = {})",
                self.variable(&[Type::Number]),
                self.number(inner)
            ),
            9 => format!(
                "({} and {} or {})",
                self.condition(inner),
                self.number(inner),
                self.number(inner)
            ),
            10 => format!("{}.{}", self.object(inner), self.pick(&FIELDS)),
            11 => format!("{}.m({})", self.object(inner), self.number(inner)),
            12 => format!("twice({})", self.number(inner)),
            _ => format!(
                "{}({})",
                self.variable(&[Type::Function]),
                self.number(inner)
            ),
        }
    }

    fn object(&mut self, depth: u32) -> String {
        match self.rng.u8(..if depth == 0 { 1 } else { 4 }) {
            0 | 1 => self.variable(&[Type::Object]),
            2 => format!("C{}({})", self.rng.usize(..CLASSES), self.number(depth - 1)),
            _ => format!(
                "({} and {} or {})",
                self.condition(0),
                self.object(depth),
                self.object(depth - 1)
            ),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.rng.u8(..if depth == 0 { 2 } else { 6 }) {
            0 | 1 => format!(
                "{} {} {}",
                self.number(inner),
                self.pick(&["<", "<=", ">", ">=", "==", "!="]),
                self.number(0)
            ),
            2 => format!(
                "({}) {} ({})",
                self.any(inner),
                self.pick(&["==", "!="]),
                self.any(inner)
            ),
            3 => format!("!({})", self.any(inner)),
            _ => format!(
                "({} {} {})",
                self.condition(inner),
                self.pick(&["and", "or"]),
                self.any(inner)
            ),
        }
    }

    fn any(&mut self, depth: u32) -> String {
        match self.rng.u8(..7) {
            0 => self
                .pick(&[
                    "nil",
                    "true",
                    "false",
                    "\"aa\"",
                    "twice(\"a\")",
                    "\"a\" + \"b\"",
                ])
                .into(),
            1 | 2 => self.variable(&[Type::Any, Type::Function]),
            3 => self.object(depth),
            4 => self.condition(depth),
            _ => self.number(depth),
        }
    }
}
