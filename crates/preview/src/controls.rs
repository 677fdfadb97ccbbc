//! The window's side panel.

use std::time::Duration;

use eframe::egui::{self, ComboBox, DragValue, Slider, SliderClamping, Ui};
use fofx_client::Parameter;
use fofx_runtime::TIME_PERIOD;
use strum::VariantArray;

use crate::family::file_name;
use crate::{Follower, SceneKind, Values};

pub fn panel(ui: &mut Ui, follower: &mut Follower, is_playing: &mut bool) {
    effect_picker(ui, follower);
    scene_picker(ui, follower);
    ui.separator();
    clock(ui, &mut follower.preview.settings.time, is_playing);
    let Some(shown) = follower.preview.shown() else { return };
    let shadow_pass = shown.effect().and_then(|effect| effect.program().state().shadow_pass);
    let (passes, capacity, parameters) = (shown.passes(), shown.capacity(), shown.parameters.clone());
    let settings = &mut follower.preview.settings;

    if passes > 0 {
        ui.separator();
    }
    for pass in 1..=passes {
        let role = if shadow_pass == Some(pass) { " (shadow)" } else { "" };
        let mut is_on = !settings.disabled_passes.contains(&pass);
        if ui.checkbox(&mut is_on, format!("Pass {pass}{role}")).changed() {
            settings.disabled_passes.retain(|&other| other != pass);
            settings.disabled_passes.extend((!is_on).then_some(pass));
        }
    }
    if capacity > 0 || !parameters.is_empty() {
        ui.separator();
        values(ui, &mut settings.values, &parameters, capacity);
    }
    for warning in follower.warnings() {
        ui.separator();
        ui.colored_label(ui.visuals().warn_fg_color, warning);
    }
}

fn effect_picker(ui: &mut Ui, follower: &mut Follower) {
    let Some(mut selected) = follower.selected() else { return };
    if follower.choices().nth(1).is_none() {
        ui.heading(label(selected));
        return;
    }
    ComboBox::from_label("View").selected_text(label(selected)).show_ui(ui, |ui| {
        follower.choices().for_each(|path| _ = ui.selectable_value(&mut selected, path, label(path)));
    });
    if follower.selected() != Some(selected) {
        follower.select(selected.to_owned());
    }
}

/// `Effects/Dusk.debug.vignette.fofx` is "Dusk: vignette".
fn label(path: &str) -> String {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem).replace(".debug.", ": ")
}

fn scene_picker(ui: &mut Ui, follower: &mut Follower) {
    let Some(shown) = follower.preview.shown() else { return };
    let mut scene = shown.scene;
    ComboBox::from_label("Scene").selected_text(scene.to_string()).show_ui(ui, |ui| {
        for &kind in SceneKind::VARIANTS.iter().filter(|kind| kind.suits(&shown.subject)) {
            ui.selectable_value(&mut scene, kind, kind.to_string());
        }
    });
    if scene != shown.scene {
        follower.preview.settings.scene = Some(scene);
        follower.show();
    }
}

fn clock(ui: &mut Ui, time: &mut Duration, is_playing: &mut bool) {
    let is_typing = ui.memory(|memory| memory.focused().is_some());
    let space = !is_typing && ui.input(|input| input.key_pressed(egui::Key::Space));
    ui.horizontal(|ui| {
        let button = egui::Button::new(if *is_playing { "Pause" } else { "Play" }).min_size([52.0, 0.0].into());
        *is_playing ^= ui.add(button).on_hover_text("Space").clicked() || space;
        let mut seconds = time.as_secs_f64() % TIME_PERIOD;
        let field = DragValue::new(&mut seconds).range(0.0..=TIME_PERIOD).speed(0.02).fixed_decimals(2).suffix(" s");
        if ui.add(field).changed() {
            *time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        }
        if ui.button("Restart").clicked() {
            *time = Duration::ZERO;
        }
    });
}

fn values(ui: &mut Ui, values: &mut Values, parameters: &[Parameter], capacity: usize) {
    ui.horizontal(|ui| {
        ui.strong(if parameters.is_empty() { "Script values" } else { "Parameters" });
        if ui.button("Reset").clicked() {
            *values = Values::default();
        }
    });
    for index in (0..capacity).filter(|_| parameters.is_empty()) {
        let value = values.by_index.entry(index).or_default();
        let name = format!("{index}: [{}].{}", index / 4, LANES[index % 4]);
        ui.add(Slider::new(value, 0.0..=1.0).clamping(SliderClamping::Never).text(name));
    }
    for parameter in parameters {
        let mut numbers = values.of(parameter).to_vec();
        if edit(ui, parameter, &mut numbers) {
            values.by_name.insert(parameter.name.clone(), numbers);
        }
    }
}

const LANES: [char; 4] = ['x', 'y', 'z', 'w'];

/// Returns whether the user changed it.
fn edit(ui: &mut Ui, parameter: &Parameter, numbers: &mut [f32]) -> bool {
    if let ("color", Ok(color)) = (parameter.r#type.as_str(), <&mut [f32; 3]>::try_from(&mut *numbers)) {
        let row = ui.horizontal(|ui| {
            let picker = ui.color_edit_button_rgb(color);
            ui.label(&parameter.name);
            picker.changed()
        });
        return row.inner;
    }
    // Without a stated range, the slider reaches twice the authored value. A typed number may lie outside it.
    let doubled = || parameter.value.iter().map(|authored| authored * 2.0);
    let low = parameter.low.unwrap_or_else(|| doubled().fold(0.0, f32::min));
    let high = parameter.high.unwrap_or_else(|| doubled().fold(1.0, f32::max));
    let mut is_changed = false;
    for (number, lane) in numbers.iter_mut().zip(LANES) {
        let name =
            if parameter.value.len() == 1 { parameter.name.clone() } else { format!("{}.{lane}", parameter.name) };
        is_changed |= ui.add(Slider::new(number, low..=high).clamping(SliderClamping::Never).text(name)).changed();
    }
    is_changed
}
