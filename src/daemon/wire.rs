//! Our values as the messages of `proto/fofxd.proto`.

use bytes::Bytes;
use fofx_authoring::param::Live;
use fofx_format::Limits;
use fofx_proto as proto;
use fofx_proto::server_message::Kind;

use crate::graph::Bundle;
use crate::report::Report;

pub fn encode(message: Kind) -> Bytes {
    prost::Message::encode_to_vec(&proto::ServerMessage::from(message)).into()
}

pub fn hello() -> Kind {
    Kind::Hello(proto::Hello { protocol: proto::PROTOCOL, version: crate::BUILD.to_owned(), pid: std::process::id() })
}

pub fn refused(reason: impl Into<String>) -> Kind {
    Kind::Refused(proto::Refused { reason: reason.into() })
}

pub fn control(message: &impl serde::Serialize) -> proto::Control {
    let json = serde_json::to_string(message).expect("our messages are all serialisable");
    proto::Control { build: crate::BUILD.to_owned(), json }
}

/// Depends on content alone, so it holds across restarts.
pub fn digest(path: &str, bundle: &Bundle) -> Bytes {
    let files: Vec<_> = bundle.files.iter().map(|(output, blob)| (output, blob.hash())).collect();
    Bytes::copy_from_slice(
        blake3::hash(&crate::blob::encode(&(path, files, bundle.usage, &bundle.parameters))).as_bytes(),
    )
}

pub fn effect(path: &str, generation: u64, digest: Bytes, bundle: &Bundle, limits: &Limits) -> proto::Effect {
    let files = bundle.files.iter().map(|(output, blob)| proto::File {
        name: output.path(path),
        blake3: Bytes::copy_from_slice(blob.hash().as_bytes()),
        content: blob.bytes().clone(),
    });
    let &Limits { max_passes, script_values, max_bones, max_textures, enable_3d } = limits;
    proto::Effect {
        path: path.to_owned(),
        generation,
        digest,
        files: files.collect(),
        diagnostics: bundle.warnings.iter().map(diagnostic).collect(),
        parameters: bundle.parameters.iter().map(parameter).collect(),
        usage: bundle.usage.to_string(),
        limits: Some(proto::Limits { max_passes, script_values, max_bones, max_textures, enable_3d }),
    }
}

fn parameter(live: &Live) -> proto::Parameter {
    proto::Parameter {
        name: live.name.clone(),
        r#type: live.ty.to_string(),
        offset: live.offset,
        value: live.value.clone(),
        low: live.range.map(|[low, _]| low),
        high: live.range.map(|[_, high]| high),
    }
}

pub fn failed(path: &str, generation: u64, reports: &[Report]) -> Kind {
    Kind::Failed(proto::Failed {
        path: path.to_owned(),
        generation,
        diagnostics: reports.iter().map(diagnostic).collect(),
    })
}

pub fn diagnostic(report: &Report) -> proto::Diagnostic {
    proto::Diagnostic {
        severity: report.severity().to_string(),
        code: report.code.to_string(),
        file: report.file.clone(),
        line: report.region.line,
        column: report.region.column,
        message: report.message.clone(),
        help: report.help.clone().unwrap_or_default(),
    }
}
