//! The slots and the script API: one test for each of the engine's rules.

use std::fs;
use std::io;
use std::sync::LazyLock;

use fofx_runtime::{EffectType as Type, *};

use crate::rig::*;

/// Serves one baked effect under any path: one without script values if the path says "plain", and none for "missing".
struct AnyPath;

impl Source for AnyPath {
    fn read(&self, effect: &str, file: &str) -> io::Result<Vec<u8>> {
        static FILES: LazyLock<Vec<(String, Vec<u8>)>> = LazyLock::new(|| {
            // Only the second pass declares the buffer, which is enough.
            let second = scripted().split_once("[FragmentShader]").unwrap().1.to_owned();
            let scripted = plain("Passes = 2") + "[FragmentShader Pass2]" + &second;
            let project = project_of(&[("plain.fofx", plain("")), ("scripted.fofx", scripted)]);
            let files = fs::read_dir(&bake(&project, "wgsl").0[0]).unwrap().map(Result::unwrap);
            files.map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap())).collect()
        });
        let stem = ["plain", "missing"].into_iter().find(|stem| effect.contains(stem)).unwrap_or("scripted");
        let name = format!("{stem}.fofx{}", &file[effect.len()..]);
        FILES.iter().find(|file| file.0 == name).map(|file| file.1.clone()).ok_or(io::ErrorKind::NotFound.into())
    }
}

const ITEM: Entity = Entity::Item(7);
const CRITTER: Entity = Entity::Critter(8);
const FONT: Entity = Entity::Font(0);
const DEFAULT: &str = "Effects/2D_Default.fofx";

fn game_with(limits: Limits) -> Runtime {
    let mut game = Runtime::new(&GPU, Config { limits, ..Default::default() }, AnyPath);
    game.load_defaults().unwrap();
    game.enter_map();
    for (entity, slot) in [(ITEM, Slot::GenericSprite), (CRITTER, Slot::CritterSprite), (FONT, Slot::Font)] {
        game.add_entity(entity, slot).unwrap();
    }
    game
}

fn game() -> Runtime {
    game_with(Limits::default())
}

fn path(game: &Runtime, effect: Option<EffectId>) -> &str {
    effect.map_or("", |effect| game.effect(effect).program().path())
}

fn in_slot(game: &Runtime, slot: Slot) -> &str {
    path(game, game.slot_effect(slot))
}

fn of_entity(game: &Runtime, entity: Entity) -> &str {
    path(game, game.entity_effect(entity))
}

fn slots_with(game: &Runtime, wanted: &str) -> Vec<Slot> {
    Slot::ALL.iter().copied().filter(|&slot| in_slot(game, slot) == wanted).collect()
}

fn values(game: &mut Runtime, path: &str) -> Vec<f32> {
    let effect = game.load_effect(Usage::QuadSprite, path).unwrap();
    game.effect(effect).script_values().to_vec()
}

/// The outcome of a write, which a clear must share.
fn target(game: &mut Runtime, kind: Type, subtype: i64) -> Result<(), Error> {
    let written = game.set_effect_script_value(kind, subtype, 0, 1.0);
    assert_eq!(game.clear_effect_script_values(kind, subtype), written);
    written
}

#[test]
fn each_slot_has_the_engines_bit_default_and_usage() {
    use {Slot::*, Usage::Primitive as Untextured, Usage::QuadSprite};
    let table = [
        (GenericSprite, 0x1, "2D_Default", QuadSprite),
        (CritterSprite, 0x2, "2D_Default", QuadSprite),
        (TileSprite, 0x4, "2D_NoDepth", QuadSprite),
        (RoofSprite, 0x8, "2D_NoDepth", QuadSprite),
        (RainSprite, 0x10, "2D_Default", QuadSprite),
        (SkinnedMesh, 0x400, "3D_Skinned", Usage::Model),
        (Interface, 0x1000, "2D_Default", QuadSprite),
        (Font, 0x10000, "2D_Default", QuadSprite),
        (Primitive, 0x100000, "Primitive_Default", Untextured),
        (Light, 0x200000, "Primitive_Light", Untextured),
        (Fog, 0x400000, "Primitive_Fog", Untextured),
        (FlushRenderTarget, 0x1000000, "Flush_RenderTarget", QuadSprite),
        (FlushPrimitive, 0x4000000, "Flush_Primitive", QuadSprite),
        (FlushMap, 0x8000000, "Flush_Map", QuadSprite),
        (FlushLight, 0x10000000, "Flush_Light", QuadSprite),
        (FlushFog, 0x20000000, "Flush_Fog", QuadSprite),
        (Flat, 0, "2D_NoDepth", QuadSprite),
        (ImGui, 0, "ImGui_Default", Usage::ImGui),
    ];
    assert_eq!(table.map(|row| row.0), Slot::ALL);
    let mut game = game();
    for (slot, bit, default, usage) in table {
        let usage_in_slot = |game: &Runtime| game.effect(game.slot_effect(slot).unwrap()).program().usage();
        assert_eq!((in_slot(&game, slot), usage_in_slot(&game)), (&*format!("Effects/{default}.fofx"), usage));
        let own = format!("{slot:?}.fofx");
        game.set_effect(Type(bit), if slot == Font { -1 } else { 0 }, &own).unwrap();
        assert_eq!((slots_with(&game, &own), usage_in_slot(&game)), (vec![slot; usize::from(bit != 0)], usage));
    }
}

#[test]
#[ignore = "needs the conformance corpus"]
fn corpus_holds_every_default() {
    let (project, _) = corpus_project();
    bake(&project, "wgsl");
    let packs = ["Embedded", "Core"].map(|pack| project.path("Baking/engine").join(pack));
    Runtime::new(&GPU, Config::default(), Folders(packs.to_vec())).load_defaults().unwrap();
}

#[test]
fn an_empty_path_restores_the_default() {
    let mut game = game();
    game.set_effect(Type::FLUSH_MAP, 0, "a.fofx").unwrap();
    game.set_effect(Type::FLUSH_MAP, 0, "").unwrap();
    assert_eq!(in_slot(&game, Slot::FlushMap), "Effects/Flush_Map.fofx");
}

#[test]
fn the_type_is_a_mask_whose_unknown_bits_are_ignored() {
    let mut game = game();
    game.set_effect(Type::TILE_SPRITE | Type::FLUSH_FOG | Type(0x8000_0020), 0, "a.fofx").unwrap();
    game.set_effect(Type::NONE, 0, "missing.fofx").unwrap();
    assert_eq!(slots_with(&game, "a.fofx"), [Slot::TileSprite, Slot::FlushFog]);
}

#[test]
fn a_path_that_does_not_load_leaves_the_slot_as_it_was() {
    let mut game = game();
    assert!(matches!(game.set_effect(Type::INTERFACE, 0, "missing.fofx"), Err(Error::Unreadable { .. })));
    assert_eq!(in_slot(&game, Slot::Interface), DEFAULT);
}

#[test]
fn other_slots_ignore_the_subtype() {
    let mut game = game();
    game.set_effect(Type::ROOF_SPRITE, -99, "a.fofx").unwrap();
    game.set_effect_script_value(Type::ROOF_SPRITE, i64::MAX, 0, 2.0).unwrap();
    assert_eq!((slots_with(&game, "a.fofx"), values(&mut game, "a.fofx")[0]), (vec![Slot::RoofSprite], 2.0));
}

#[test]
fn a_sprite_subtype_is_an_item_or_a_critter() {
    let mut game = game();
    game.set_effect(Type::GENERIC_SPRITE | Type::CRITTER_SPRITE, 7, "a.fofx").unwrap();
    game.set_effect(Type::CRITTER_SPRITE, 8, "b.fofx").unwrap();
    assert_eq!([of_entity(&game, ITEM), of_entity(&game, CRITTER)], ["a.fofx", "b.fofx"]);
    assert_eq!([in_slot(&game, Slot::GenericSprite), in_slot(&game, Slot::CritterSprite)], [DEFAULT; 2]);
}

#[test]
fn set_effect_ignores_a_missing_entity_or_map_and_an_id_outside_32_bits() {
    let mut game = game();
    // The path is not even loaded.
    for subtype in [9, -7, (1 << 32) + 7] {
        game.set_effect(Type::GENERIC_SPRITE | Type::CRITTER_SPRITE, subtype, "missing.fofx").unwrap();
    }
    game.leave_map();
    game.set_effect(Type::GENERIC_SPRITE, 7, "missing.fofx").unwrap();
}

#[test]
fn an_empty_path_gives_an_entity_or_a_font_the_slots_current_effect() {
    let mut game = game();
    for (kind, shared, own, entity) in
        [(Type::GENERIC_SPRITE, 0, 7, ITEM), (Type::CRITTER_SPRITE, 0, 8, CRITTER), (Type::FONT, -1, 0, FONT)]
    {
        game.set_effect(kind, shared, "a.fofx").unwrap();
        game.set_effect(kind, own, "").unwrap();
        assert_eq!(of_entity(&game, entity), "a.fofx");
    }
}

#[test]
fn fonts_and_entities_capture_their_effect_when_they_are_made() {
    let mut game = game();
    game.set_effect(Type::FONT, -1, "a.fofx").unwrap();
    game.set_effect(Type::GENERIC_SPRITE, 0, "a.fofx").unwrap();
    game.add_entity(Entity::Font(1), Slot::Font).unwrap();
    assert_eq!([FONT, ITEM, Entity::Font(1)].map(|entity| of_entity(&game, entity)), [DEFAULT, DEFAULT, "a.fofx"]);
}

#[test]
fn a_font_subtype_is_one_loaded_font_and_below_minus_one_does_nothing() {
    let mut game = game();
    game.set_effect(Type::FONT, 0, "a.fofx").unwrap();
    game.set_effect(Type::FONT, -2, "missing.fofx").unwrap();
    assert_eq!([of_entity(&game, FONT), in_slot(&game, Slot::Font)], ["a.fofx", DEFAULT]);
    assert_eq!(game.set_effect(Type::FONT, 5, "a.fofx"), Err(Error::NoSuchEntity(Entity::Font(5))));
}

#[test]
fn entities_end_with_their_map_and_fonts_do_not() {
    let mut game = game();
    game.remove_entity(CRITTER);
    assert_eq!([ITEM, CRITTER].map(|entity| of_entity(&game, entity)), [DEFAULT, ""]);
    game.enter_map();
    assert_eq!([ITEM, FONT].map(|entity| of_entity(&game, entity)), ["", DEFAULT]);
    game.leave_map();
    assert_eq!(game.add_entity(ITEM, Slot::Flat), Err(Error::NoMap));
}

#[test]
fn offscreen_takes_any_index_from_zero_and_defaults_to_the_generic_default() {
    let mut game = game();
    game.set_effect(Type::GENERIC_SPRITE, 0, "b.fofx").unwrap();
    game.set_effect(Type::OFFSCREEN, 1 << 40, "a.fofx").unwrap();
    game.set_effect(Type::OFFSCREEN, 0, "").unwrap();
    assert_eq!([1 << 40, 0, 1].map(|index| path(&game, game.offscreen_effect(index))), ["a.fofx", DEFAULT, ""]);
    assert_eq!(
        game.set_effect(Type::OFFSCREEN, -1, ""),
        Err(Error::InvalidSubtype { kind: Type::OFFSCREEN, subtype: -1 })
    );
}

#[test]
fn without_3d_there_is_no_mesh_slot() {
    let mut game = game_with(Limits { enable_3d: false, ..Default::default() });
    game.set_effect(Type::SKINNED_MESH, 0, "a.fofx").unwrap();
    assert_eq!(game.slot_effect(Slot::SkinnedMesh), None);
    assert_eq!(target(&mut game, Type::SKINNED_MESH, 0), Err(Error::UnsupportedType(Type::SKINNED_MESH)));
}

#[test]
fn values_start_at_zero_and_stay_until_overwritten() {
    let mut game = game();
    assert_eq!(values(&mut game, DEFAULT), [0.0; 16]);
    game.set_effect_script_values(Type::INTERFACE, 0, 1, &[1.0, 2.0], 0, -1).unwrap();
    game.update(std::time::Duration::from_secs(1));
    game.set_effect_script_value(Type::INTERFACE, 0, 2, 3.0).unwrap();
    assert_eq!(values(&mut game, DEFAULT)[..4], [0.0, 1.0, 3.0, 0.0]);
}

#[test]
fn set_effect_clears_nothing_and_a_path_returns_with_its_values() {
    let mut game = game();
    for (path, value) in [("a.fofx", 1.0), ("b.fofx", 2.0)] {
        game.set_effect(Type::FLUSH_MAP, 0, path).unwrap();
        game.set_effect_script_value(Type::FLUSH_MAP, 0, 0, value).unwrap();
    }
    game.set_effect(Type::FLUSH_MAP, 0, "a.fofx").unwrap();
    assert_eq!([values(&mut game, "a.fofx")[0], values(&mut game, "b.fofx")[0]], [1.0, 2.0]);
}

#[test]
fn a_clear_zeroes_the_whole_buffer_of_the_selected_effect_alone() {
    let mut game = game();
    for kind in [Type::LIGHT, Type::FOG] {
        game.set_effect_script_values(kind, 0, 0, &[1.0; 16], 0, -1).unwrap();
    }
    game.clear_effect_script_values(Type::FOG, 0).unwrap();
    assert_eq!(values(&mut game, "Effects/Primitive_Fog.fofx"), [0.0; 16]);
    assert_eq!(values(&mut game, "Effects/Primitive_Light.fofx"), [1.0; 16]);
}

#[test]
fn everything_that_uses_a_path_shares_its_values() {
    let mut game = game();
    game.set_effect(Type::OFFSCREEN, 3, "").unwrap();
    let users = [(Type::GENERIC_SPRITE, 0), (Type::CRITTER_SPRITE, 0), (Type::RAIN_SPRITE, 0), (Type::INTERFACE, 0)];
    let more = [(Type::FONT, -1), (Type::GENERIC_SPRITE, 7), (Type::CRITTER_SPRITE, 8), (Type::OFFSCREEN, 3)];
    for (index, (kind, subtype)) in (0..).zip(users.into_iter().chain(more)) {
        game.set_effect_script_value(kind, subtype, index, 1.0).unwrap();
    }
    assert_eq!(values(&mut game, DEFAULT), [[1.0; 8], [0.0; 8]].concat());
}

#[test]
fn a_write_to_an_entity_reaches_its_own_effect() {
    let mut game = game();
    game.set_effect(Type::CRITTER_SPRITE, 8, "a.fofx").unwrap();
    game.set_effect_script_value(Type::CRITTER_SPRITE, 8, 0, 1.0).unwrap();
    assert_eq!([values(&mut game, "a.fofx")[0], values(&mut game, DEFAULT)[0]], [1.0, 0.0]);
}

#[test]
fn the_offset_and_count_choose_the_values_and_any_negative_count_means_the_rest() {
    let mut game = game();
    let cases = [
        (1, 1, [2.0, 0.0]),
        (1, 2, [2.0, 3.0]),
        (1, -1, [2.0, 3.0]),
        (2, i32::MIN, [3.0, 0.0]),
        (3, -1, [0.0; 2]),
        (0, 0, [0.0; 2]),
    ];
    for (offset, count, expected) in cases {
        game.clear_effect_script_values(Type::INTERFACE, 0).unwrap();
        game.set_effect_script_values(Type::INTERFACE, 0, 14, &[1.0, 2.0, 3.0], offset, count).unwrap();
        assert_eq!(values(&mut game, DEFAULT), [&[0.0; 14][..], &expected].concat(), "{offset}, {count}");
    }
}

#[test]
fn each_range_is_checked_at_its_edges_and_a_refused_write_changes_nothing() {
    let mut game = game();
    let mut write =
        |start, offset, count| game.set_effect_script_values(Type::INTERFACE, 0, start, &[1.0; 3], offset, count);
    assert_eq!(write(0, -1, 0), Err(Error::ValuesOffset { offset: -1, length: 3 }));
    assert_eq!(write(0, 4, 0), Err(Error::ValuesOffset { offset: 4, length: 3 }));
    assert_eq!(write(0, 1, 3), Err(Error::ValuesCount { count: 3, available: 2 }));
    assert_eq!(write(-1, 0, 0), Err(Error::ScriptStart { start: -1, capacity: 16 }));
    assert_eq!(write(17, 0, 0), Err(Error::ScriptStart { start: 17, capacity: 16 }));
    assert_eq!(write(16, 0, 0), Ok(()));
    assert_eq!(write(14, 0, -1), Err(Error::ScriptRange { start: 14, count: 3, capacity: 16 }));
    let single = game.set_effect_script_value(Type::INTERFACE, 0, 16, 1.0);
    assert_eq!(single, Err(Error::ScriptRange { start: 16, count: 1, capacity: 16 }));
    assert_eq!(values(&mut game, DEFAULT), [0.0; 16]);
}

#[test]
fn the_capacity_is_the_projects_limit() {
    let mut game = game_with(Limits { script_values: 32, ..Default::default() });
    game.set_effect_script_value(Type::INTERFACE, 0, 31, 1.0).unwrap();
    assert!(matches!(game.set_effect_script_value(Type::INTERFACE, 0, 32, 1.0), Err(Error::ScriptRange { .. })));
}

#[test]
fn the_checks_run_in_the_engines_order() {
    let mut game = game();
    game.set_effect(Type::FONT, -1, "plain.fofx").unwrap();
    // Each call mends the first fault of the one before.
    let mut write = |subtype, start, offset, count| {
        game.set_effect_script_values(Type::FONT, subtype, start, &[1.0; 3], offset, count)
    };
    assert!(matches!(write(0, 99, 9, 9), Err(Error::ValuesOffset { .. })));
    assert!(matches!(write(0, 99, 0, 9), Err(Error::ValuesCount { .. })));
    assert!(matches!(write(0, 99, 0, 3), Err(Error::ScriptStart { .. })));
    assert!(matches!(write(0, 15, 0, 3), Err(Error::ScriptRange { .. })));
    assert!(matches!(write(0, 0, 0, 3), Err(Error::InvalidSubtype { .. })));
    assert!(matches!(write(-1, 0, 0, 3), Err(Error::NoScriptValues { .. })));
    assert!(matches!(write(-1, 0, 0, 0), Err(Error::NoScriptValues { .. })));
}

#[test]
fn values_need_exactly_one_known_type() {
    let mut game = game();
    for kind in [Type::NONE, Type(0x20), Type::LIGHT | Type::FOG, Type::OFFSCREEN | Type::FOG] {
        assert_eq!(target(&mut game, kind, 0), Err(Error::UnsupportedType(kind)));
    }
}

#[test]
fn values_need_a_valid_subtype() {
    let mut game = game();
    game.set_effect(Type::OFFSCREEN, 1 << 31, "a.fofx").unwrap();
    let sprites = [(Type::GENERIC_SPRITE, -1), (Type::CRITTER_SPRITE, (1 << 32) + 8)];
    for (kind, subtype) in
        [sprites, [(Type::FONT, 0), (Type::FONT, -2)], [(Type::OFFSCREEN, -1), (Type::OFFSCREEN, 1 << 31)]].concat()
    {
        assert_eq!(target(&mut game, kind, subtype), Err(Error::InvalidSubtype { kind, subtype }));
    }
}

#[test]
fn values_need_their_entity_map_or_offscreen_slot() {
    let mut game = game();
    game.set_effect(Type::OFFSCREEN, 2, "a.fofx").unwrap();
    assert_eq!(target(&mut game, Type::OFFSCREEN, 1), Err(Error::OffscreenNotSet(1)));
    assert_eq!(target(&mut game, Type::GENERIC_SPRITE, 8), Err(Error::NoSuchEntity(Entity::Item(8))));
    game.leave_map();
    assert_eq!(target(&mut game, Type::CRITTER_SPRITE, 8), Err(Error::NoMap));
}

#[test]
fn values_need_a_loaded_effect_that_declares_the_buffer() {
    let mut game = Runtime::new(&GPU, Config::default(), AnyPath);
    assert_eq!(target(&mut game, Type::FLUSH_MAP, 0), Err(Error::NotLoaded(Slot::FlushMap)));
    game.set_effect(Type::FLUSH_MAP, 0, "plain.fofx").unwrap();
    assert_eq!(target(&mut game, Type::FLUSH_MAP, 0), Err(Error::NoScriptValues { path: "plain.fofx".into() }));
}
