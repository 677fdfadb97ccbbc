//! A cold bake for an engine that loads `dxbc`. Both sides run the `vkd3d-compiler` that is on `PATH`.

mod support;

use support::*;

fn main() {
    baseline::run_if_asked();
    println!("{:<62} {:>10} {:>10} {:>8}", "", "rival", "fofxd", "ratio");
    let cold_with_dxbc = |what: &str, mut files: Vec<(String, String)>, runs| {
        let work = format!("Cold with dxbc, {} {what}", files.len());
        files.push(("Engine/ThirdParty/vkd3d/README".to_owned(), String::new()));
        cold(&work, &files, (runs, 1.5), &[Rival::Baseline { dxbc: true }]);
    };
    if is_selected("stock") {
        cold_with_dxbc("stock effects", stock_effects(), 21);
    }
    if is_selected("shared") {
        cold_with_dxbc("effects, shared vertex stages", many_effects(300, "[FragmentShader"), 3);
    }
}
