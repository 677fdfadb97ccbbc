//! The places where a game keeps an effect: the shared slots, and the things that have one of their own.

use std::ops::BitOr;

use fofx_format::Usage;
use strum::{EnumCount, VariantArray};

/// What scripts address: a bit for each slot, with the engine's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EffectType(pub u32);

impl EffectType {
    pub const NONE: EffectType = EffectType(0);
    pub const GENERIC_SPRITE: EffectType = EffectType(0x1);
    pub const CRITTER_SPRITE: EffectType = EffectType(0x2);
    pub const TILE_SPRITE: EffectType = EffectType(0x4);
    pub const ROOF_SPRITE: EffectType = EffectType(0x8);
    pub const RAIN_SPRITE: EffectType = EffectType(0x10);
    pub const SKINNED_MESH: EffectType = EffectType(0x400);
    pub const INTERFACE: EffectType = EffectType(0x1000);
    pub const FONT: EffectType = EffectType(0x1_0000);
    pub const PRIMITIVE: EffectType = EffectType(0x10_0000);
    pub const LIGHT: EffectType = EffectType(0x20_0000);
    pub const FOG: EffectType = EffectType(0x40_0000);
    pub const FLUSH_RENDER_TARGET: EffectType = EffectType(0x100_0000);
    pub const FLUSH_PRIMITIVE: EffectType = EffectType(0x400_0000);
    pub const FLUSH_MAP: EffectType = EffectType(0x800_0000);
    pub const FLUSH_LIGHT: EffectType = EffectType(0x1000_0000);
    pub const FLUSH_FOG: EffectType = EffectType(0x2000_0000);
    pub const OFFSCREEN: EffectType = EffectType(0x4000_0000);

    pub fn intersects(self, other: EffectType) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for EffectType {
    type Output = EffectType;

    fn bitor(self, other: EffectType) -> EffectType {
        EffectType(self.0 | other.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumCount, VariantArray)]
pub enum Slot {
    GenericSprite,
    CritterSprite,
    TileSprite,
    RoofSprite,
    RainSprite,
    SkinnedMesh,
    Interface,
    Font,
    Primitive,
    Light,
    Fog,
    FlushRenderTarget,
    FlushPrimitive,
    FlushMap,
    FlushLight,
    FlushFog,
    /// Items that lie on the ground. Scripts cannot address it.
    Flat,
    /// Scripts cannot address it.
    ImGui,
}

impl Slot {
    pub const ALL: &[Slot] = Slot::VARIANTS;

    pub fn effect_type(self) -> EffectType {
        self.row().0
    }

    pub fn usage(self) -> Usage {
        self.row().1
    }

    pub fn default_path(self) -> String {
        format!("Effects/{}.fofx", self.row().2)
    }

    fn row(self) -> (EffectType, Usage, &'static str) {
        use Usage::{ImGui, Model, Primitive, QuadSprite};
        match self {
            Slot::GenericSprite => (EffectType::GENERIC_SPRITE, QuadSprite, "2D_Default"),
            Slot::CritterSprite => (EffectType::CRITTER_SPRITE, QuadSprite, "2D_Default"),
            Slot::TileSprite => (EffectType::TILE_SPRITE, QuadSprite, "2D_NoDepth"),
            Slot::RoofSprite => (EffectType::ROOF_SPRITE, QuadSprite, "2D_NoDepth"),
            Slot::RainSprite => (EffectType::RAIN_SPRITE, QuadSprite, "2D_Default"),
            Slot::SkinnedMesh => (EffectType::SKINNED_MESH, Model, "3D_Skinned"),
            Slot::Interface => (EffectType::INTERFACE, QuadSprite, "2D_Default"),
            Slot::Font => (EffectType::FONT, QuadSprite, "2D_Default"),
            Slot::Primitive => (EffectType::PRIMITIVE, Primitive, "Primitive_Default"),
            Slot::Light => (EffectType::LIGHT, Primitive, "Primitive_Light"),
            Slot::Fog => (EffectType::FOG, Primitive, "Primitive_Fog"),
            Slot::FlushRenderTarget => (EffectType::FLUSH_RENDER_TARGET, QuadSprite, "Flush_RenderTarget"),
            Slot::FlushPrimitive => (EffectType::FLUSH_PRIMITIVE, QuadSprite, "Flush_Primitive"),
            Slot::FlushMap => (EffectType::FLUSH_MAP, QuadSprite, "Flush_Map"),
            Slot::FlushLight => (EffectType::FLUSH_LIGHT, QuadSprite, "Flush_Light"),
            Slot::FlushFog => (EffectType::FLUSH_FOG, QuadSprite, "Flush_Fog"),
            Slot::Flat => (EffectType::NONE, QuadSprite, "2D_NoDepth"),
            Slot::ImGui => (EffectType::NONE, ImGui, "ImGui_Default"),
        }
    }
}

/// A thing that has an effect of its own, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entity {
    Item(u32),
    Critter(u32),
    Font(u32),
}

impl Entity {
    pub(crate) fn is_on_map(self) -> bool {
        !matches!(self, Entity::Font(_))
    }
}
