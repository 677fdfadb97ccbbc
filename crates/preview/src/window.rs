//! The live window: the picture, what is wrong over it, and the controls beside it.

use std::time::Instant;

use anyhow::{Result, anyhow};
use eframe::egui::{self, Color32, Rect, RichText, TextureId, Ui, pos2, vec2};
use eframe::egui_wgpu::RenderState;
use fofx_client::Client;
use fofx_runtime::{Gpu, Texture};
use image::RgbaImage;

use crate::art::SIZE;
use crate::{Family, Follower, Preview, Settings, controls};

const PANEL_WIDTH: f32 = 300.0;

/// Shows the family's effects until the user closes the window. `connect` is called once the window is open.
pub fn open_window(
    family: Family,
    settings: Settings,
    textures: &[(String, RgbaImage)],
    is_playing: bool,
    connect: impl FnOnce() -> Result<Client>,
) -> Result<()> {
    let viewport = egui::ViewportBuilder::default()
        .with_title(format!("{} - fofxd preview", family.source))
        .with_inner_size([SIZE[0] as f32 + PANEL_WIDTH, SIZE[1] as f32]);
    let start = Box::new(|creation: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        let render_state = creation.wgpu_render_state.clone().ok_or("the window has no GPU")?;
        let gpu = Gpu { device: render_state.device.clone(), queue: render_state.queue.clone() };
        let (preview, client) = (Preview::new(&gpu, settings, textures)?, connect()?);
        let context = creation.egui_ctx.clone();
        context.set_theme(egui::Theme::Dark);
        client.set_waker(move || context.request_repaint());
        let follower = Follower::new(client, preview, family);
        Ok(Box::new(Window { follower, render_state, registered: None, is_playing, last_frame: Instant::now() }))
    });
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    eframe::run_native("fofxd", options, start).map_err(|error| match error {
        eframe::Error::Wgpu(error) => Gpu::no_driver(error).into(),
        eframe::Error::AppCreation(error) => anyhow::Error::from_boxed(error),
        other => anyhow!("cannot open a window ({other})\nhelp: `--png FILE` draws without a display"),
    })
}

struct Window {
    follower: Follower,
    render_state: RenderState,
    /// The preview's target, and egui's name for it.
    registered: Option<(Texture, TextureId)>,
    is_playing: bool,
    last_frame: Instant,
}

impl eframe::App for Window {
    /// Runs while the window is hidden too, so the daemon still hears what became of each save.
    fn logic(&mut self, _: &egui::Context, _: &mut eframe::Frame) {
        while let Some(event) = self.follower.client.poll() {
            self.follower.handle(event);
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let elapsed = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed();
        if self.is_playing {
            self.follower.preview.settings.time += elapsed;
        }
        egui::Panel::right("controls").default_size(PANEL_WIDTH).min_size(PANEL_WIDTH).show(ui, |ui| {
            ui.add_space(6.0);
            let contents = |ui: &mut Ui| controls::panel(ui, &mut self.follower, &mut self.is_playing);
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, contents);
        });
        egui::CentralPanel::no_frame().show(ui, |ui| {
            let mut problems = self.follower.problems();
            match self.follower.preview.draw().map(Option::<&Texture>::cloned) {
                Ok(Some(screen)) => self.picture(ui, screen),
                Ok(None) if problems.is_empty() => _ = ui.centered_and_justified(|ui| ui.label("Baking...")),
                Ok(None) => {}
                Err(error) => problems.push(error.to_string()),
            }
            overlay(ui, &problems);
        });
        if self.is_playing {
            ui.request_repaint();
        }
    }

    fn clear_color(&self, _: &egui::Visuals) -> [f32; 4] {
        [0.0, 0.0, 0.0, 1.0]
    }
}

impl Window {
    /// Paints the frame as large as fits.
    fn picture(&mut self, ui: &Ui, screen: Texture) {
        let mut renderer = self.render_state.renderer.write();
        if let Some((_, id)) = self.registered.take_if(|(texture, _)| texture.raw() != screen.raw()) {
            renderer.free_texture(&id);
        }
        let [width, height] = screen.size().map(|side| side as f32);
        let &mut (_, id) = self.registered.get_or_insert_with(|| {
            let id =
                renderer.register_native_texture(&self.render_state.device, screen.view(), wgpu::FilterMode::Linear);
            (screen, id)
        });
        let (room, size) = (ui.max_rect(), vec2(width, height));
        let place = Rect::from_center_size(room.center(), size * (room.size() / size).min_elem());
        // egui takes the colours as premultiplied, so over black the frame's alpha has no say, as on a game's screen.
        ui.painter().image(id, place, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    }
}

fn overlay(ui: &mut Ui, problems: &[String]) {
    if problems.is_empty() {
        return;
    }
    let frame = egui::Frame::NONE.fill(Color32::from_rgba_unmultiplied(48, 0, 0, 225)).inner_margin(10.0);
    let most = ui.available_height() / 2.0;
    frame.show(ui, |ui| {
        egui::ScrollArea::vertical().max_height(most).auto_shrink([false, true]).show(ui, |ui| {
            for problem in problems {
                ui.label(RichText::new(problem).monospace().color(Color32::from_rgb(255, 215, 205)));
            }
        });
    });
}
