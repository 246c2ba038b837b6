//! The `print` statement.

use super::{Fault, Vm};
use crate::heap::Value;

impl Vm<'_> {
    pub(super) fn print(&mut self, value: Value) -> Result<(), Fault> {
        if self.output_error.is_none() {
            let written = match value.as_number() {
                Some(number) if self.options.like_clox && number.is_finite() => {
                    writeln!(self.output, "{}", six_digits(number))
                }
                _ => writeln!(self.output, "{value}"),
            };
            self.output_error = written.err();
        }
        match self.output_error {
            None => Ok(()),
            Some(_) => Err(Fault::Output),
        }
    }
}

/// A finite number, as C's `%g` shows it.
fn six_digits(number: f64) -> String {
    let parse = |text: &str| text.parse::<f64>().expect("Rust reads what it wrote");
    let rounded = format!("{number:.5e}");
    let (digits, exponent) = rounded.split_once('e').expect("asked for an exponent");
    match parse(exponent) {
        -4.0..6.0 => parse(&rounded).to_string(),
        exponent => format!("{}e{exponent:+03}", parse(digits)),
    }
}
