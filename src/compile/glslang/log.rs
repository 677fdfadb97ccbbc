//! Turns glslang's log into findings, without the errors that only follow from an earlier one.

use std::collections::BTreeSet;

use fofx_format::diagnostic::closest;
use fofx_format::engine::{self, BLOCKS};
use fofx_format::tokens::{is_identifier, tokens};
use fofx_format::{Code, Limits};

use crate::compile::{Anchor, Finding};

const MAX_FINDINGS: usize = 20;
const MAX_MESSAGE_LEN: usize = 400;

pub fn findings(log: &str, glsl: &str) -> Vec<Finding> {
    let source_lines: Vec<&str> = glsl.lines().collect();
    let mut findings = Vec::new();
    let mut undeclared: Vec<&str> = Vec::new();
    let mut last_line = None;
    for entry in log.split("ERROR: ").skip(1) {
        if findings.len() == MAX_FINDINGS {
            break;
        }
        let Some((line, token, reason)) = located_error(entry) else {
            findings.extend(link_error(entry));
            continue;
        };
        let source_line = source_lines.get((line as usize).saturating_sub(1)).copied().unwrap_or_default();
        let is_undeclared = reason == "undeclared identifier";
        let follows = last_line == Some(line) || tokens(source_line).any(|word| undeclared.contains(&word));
        if (follows && !is_undeclared) || reason == "compilation terminated" {
            continue;
        }
        last_line = Some(line);
        undeclared.extend(is_undeclared.then_some(token));
        let reason = &reason[..reason.floor_char_boundary(MAX_MESSAGE_LEN)];
        let message = if token.is_empty() { reason.to_owned() } else { format!("`{token}`: {reason}") };
        let finding = Finding::new(Code::Glsl, Anchor::Line { line, token: token.to_owned() }, message);
        findings.push(finding.help(help(token, reason, source_line, glsl)));
    }
    if findings.is_empty() {
        findings.push(Finding::new(Code::Glsl, Anchor::Stage, squeeze(log)));
    }
    findings
}

/// Reads `0:12: 'token' : reason`.
fn located_error(entry: &str) -> Option<(u32, &str, String)> {
    let (place, rest) = entry.lines().next()?.split_once(": '")?;
    let (string, line) = place.split_once(':')?;
    let (token, reason) = rest.split_once("' : ")?;
    // An error at the end of the text is reported in the string after ours.
    let line = if string == "0" { line.parse().ok()? } else { u32::MAX };
    Some((line, token, squeeze(reason)))
}

/// Reads `Linking fragment stage: reason`, which may go on to name a function as `name(`.
fn link_error(entry: &str) -> Option<Finding> {
    let (_, reason) = entry.strip_prefix("Linking ")?.split_once(" stage: ")?;
    let functions = reason.split_whitespace().filter_map(|word| Some(word.split_once('(')?.0.to_owned()));
    let finding = Finding::new(Code::Glsl, Anchor::FirstOf(functions.collect()), squeeze(reason));
    Some(match reason.starts_with("Missing entry point") {
        true => finding.help("add `void main(void)`; a section that holds only comments still counts as a shader"),
        false => finding.help("every function that is called needs a body, and none may call itself"),
    })
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn help(token: &str, reason: &str, source_line: &str, glsl: &str) -> String {
    let advice = match token {
        _ if reason == "undeclared identifier" => return undeclared_help(token, glsl),
        "#version" => "remove this line: the engine writes it, from `Version` under [Effect]",
        "#include" => "effects cannot include files: put shared code under [ShaderCommon]",
        _ if reason.contains("layout(binding=X)") => {
            "start the declaration with `layout(set = S, binding = N)`: set 0 for a block, 1 for a sampler"
        }
        _ if reason.contains("outside a block") || token.contains("outside a block") => {
            "the engine fills only its own blocks: pass values in `ScriptValueBuf`"
        }
        _ if source_line.starts_with('#') && reason.contains("directive") => {
            "in shader text `#` starts a directive: write a comment with `//`"
        }
        _ if !source_line.is_ascii() && reason.contains("unexpected token") => {
            "outside comments a shader must be ASCII: look for a no-break space, a typographic quote or a Cyrillic letter"
        }
        _ if reason.starts_with("syntax error") => "check this line, and the end of the one before it",
        _ if reason.contains("convert") || reason.contains("wrong operand types") => {
            "GLSL ES converts nothing by itself: write `1.0` for a float, or use a constructor such as `float(n)`"
        }
        _ => "shader text is GLSL ES for Vulkan: see the OpenGL ES Shading Language 3.10",
    };
    advice.to_owned()
}

fn undeclared_help(name: &str, glsl: &str) -> String {
    if let Some(block) = BLOCKS.iter().find(|block| block.members.iter().any(|member| member.name == name)) {
        return format!("declare its block, at a free binding: {}", block.declaration(1));
    }
    if engine::samplers(&Limits::default()).iter().any(|sampler| sampler == name) {
        return format!("declare it, at a free binding: {}", engine::sampler_declaration(name, 0));
    }
    if matches!(name, "MAX_BONES" | "MAX_TEXTURES") {
        return "it is defined only with FO_ENABLE_3D on; with it off, effects with `3D` in their path are skipped"
            .to_owned();
    }
    let others: BTreeSet<&str> = tokens(glsl).filter(|word| is_identifier(word) && *word != name).collect();
    match closest(name, &Vec::from_iter(others)) {
        Some(right) => format!("did you mean `{right}`?"),
        None => "declare it above this line, in this section or under [ShaderCommon]".to_owned(),
    }
}
