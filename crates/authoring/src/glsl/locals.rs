//! Which names in one function are its own variables.

use std::collections::HashSet;

use fofx_format::tokens::is_identifier;

/// The words that an expression may follow. After any other word, a name is being declared.
const BEFORE_EXPRESSIONS: [&str; 4] = ["return", "else", "case", "do"];

/// Follows the tokens of one item.
pub struct Locals<'a> {
    /// The parameters, and then the variables of each open block.
    blocks: Vec<HashSet<&'a str>>,
    /// Declared, but not in scope before the end of its initialiser.
    pending: Vec<&'a str>,
    /// How many `(` and `[` are open.
    brackets: usize,
    /// How many were open at the declaration that is under way. A comma at that depth goes on to a further name.
    declaration: Option<usize>,
}

impl<'a> Locals<'a> {
    pub fn new() -> Locals<'a> {
        Locals { blocks: vec![HashSet::new()], pending: Vec::new(), brackets: 0, declaration: None }
    }

    pub fn in_scope(&self, name: &str) -> bool {
        self.blocks.iter().any(|block| block.contains(name))
    }

    /// Takes the next token, and returns whether it declares or uses a local variable.
    pub fn step(&mut self, before: &str, token: &'a str) -> bool {
        let is_in_list = self.declaration == Some(self.brackets);
        match token {
            "(" | "[" => self.brackets += 1,
            ")" | "]" => {
                self.brackets = self.brackets.saturating_sub(1);
                self.declaration.take_if(|depth| *depth > self.brackets);
            }
            "," if is_in_list => self.bring_into_scope(),
            ";" | "{" => {
                self.bring_into_scope();
                self.declaration = None;
                self.blocks.extend((token == "{").then(HashSet::new));
            }
            "}" if self.blocks.len() > 1 => drop(self.blocks.pop()),
            _ if !is_identifier(token) || before == "." => {}
            _ if ends_a_type(before) || (before == "," && is_in_list) => {
                self.pending.push(token);
                self.declaration = Some(self.brackets);
                return true;
            }
            _ => return self.in_scope(token),
        }
        false
    }

    fn bring_into_scope(&mut self) {
        let innermost = self.blocks.len() - 1;
        self.blocks[innermost].extend(self.pending.drain(..));
    }
}

fn ends_a_type(token: &str) -> bool {
    token == "]" || (is_identifier(token) && !BEFORE_EXPRESSIONS.contains(&token))
}
