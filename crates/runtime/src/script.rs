//! The script API: which effect each slot and entity has, and the writing of script values.

use std::collections::HashMap;

use strum::EnumCount;

use crate::{EffectId, EffectType, Entity, Error, Runtime, Slot};

#[derive(Default)]
pub(crate) struct Assignments {
    current: [Option<EffectId>; Slot::COUNT],
    defaults: [Option<EffectId>; Slot::COUNT],
    /// Holds every entity that exists, even one whose slot had no effect to give it.
    entities: HashMap<Entity, Option<EffectId>>,
    offscreen: HashMap<i64, EffectId>,
    has_map: bool,
}

impl Runtime {
    /// Loads every slot's default effect and selects it. `SkinnedMesh` exists only with 3D on.
    pub fn load_defaults(&mut self) -> Result<(), Error> {
        self.slots().try_for_each(|slot| self.load_default(slot, &slot.default_path()).map(drop))
    }

    /// Makes the effect at `path` a slot's default, and selects it.
    pub fn load_default(&mut self, slot: Slot, path: &str) -> Result<EffectId, Error> {
        let id = self.load_effect(slot.usage(), path)?;
        self.assignments.defaults[slot as usize] = Some(id);
        self.assignments.current[slot as usize] = Some(id);
        Ok(id)
    }

    pub fn slot_effect(&self, slot: Slot) -> Option<EffectId> {
        self.assignments.current[slot as usize]
    }

    pub fn entity_effect(&self, entity: Entity) -> Option<EffectId> {
        *self.assignments.entities.get(&entity)?
    }

    pub fn offscreen_effect(&self, index: i64) -> Option<EffectId> {
        self.assignments.offscreen.get(&index).copied()
    }

    /// Starts an empty map, in place of any current one.
    pub fn enter_map(&mut self) {
        self.leave_map();
        self.assignments.has_map = true;
    }

    /// Forgets the map's items and critters. Fonts stay.
    pub fn leave_map(&mut self) {
        self.assignments.has_map = false;
        self.assignments.entities.retain(|entity, _| !entity.is_on_map());
    }

    /// Gives a new entity the effect that `slot` has now. Later changes of the slot do not reach it.
    pub fn add_entity(&mut self, entity: Entity, slot: Slot) -> Result<(), Error> {
        if entity.is_on_map() && !self.assignments.has_map {
            return Err(Error::NoMap);
        }
        self.assignments.entities.insert(entity, self.slot_effect(slot));
        Ok(())
    }

    pub fn remove_entity(&mut self, entity: Entity) {
        self.assignments.entities.remove(&entity);
    }

    /// `Game.SetEffect`. `kinds` is a mask. An empty path gives a slot its default, and an entity its slot's effect.
    pub fn set_effect(&mut self, kinds: EffectType, subtype: i64, path: &str) -> Result<(), Error> {
        for slot in self.slots().filter(|slot| kinds.intersects(slot.effect_type())) {
            match addressee(slot, subtype) {
                Addressee::Slot => {
                    let default = self.assignments.defaults[slot as usize];
                    self.assignments.current[slot as usize] = self.select(slot, default, path)?;
                }
                Addressee::Entity(entity) if self.assignments.entities.contains_key(&entity) => {
                    let effect = self.select(slot, self.slot_effect(slot), path)?;
                    self.assignments.entities.insert(entity, effect);
                }
                Addressee::Entity(font @ Entity::Font(_)) => return Err(Error::NoSuchEntity(font)),
                Addressee::Entity(_) | Addressee::Nothing => {}
            }
        }
        if kinds.intersects(EffectType::OFFSCREEN) {
            if subtype < 0 {
                return Err(Error::InvalidSubtype { kind: EffectType::OFFSCREEN, subtype });
            }
            let slot = Slot::GenericSprite;
            let effect = self.select(slot, self.assignments.defaults[slot as usize], path)?;
            self.assignments.offscreen.insert(subtype, effect.ok_or(Error::NotLoaded(slot))?);
        }
        Ok(())
    }

    /// `Game.SetEffectScriptValue`.
    pub fn set_effect_script_value(
        &mut self,
        kind: EffectType,
        subtype: i64,
        index: i32,
        value: f32,
    ) -> Result<(), Error> {
        self.set_effect_script_values(kind, subtype, index, &[value], 0, -1)
    }

    /// `Game.SetEffectScriptValues`: writes `count` of `values`, from `offset` on, at `start`. A negative count means
    /// all the rest. The values belong to the effect, so everything that uses its path sees them.
    pub fn set_effect_script_values(
        &mut self,
        kind: EffectType,
        subtype: i64,
        start: i32,
        values: &[f32],
        offset: i32,
        count: i32,
    ) -> Result<(), Error> {
        let rest = usize::try_from(offset).ok().and_then(|offset| values.get(offset..));
        let rest = rest.ok_or(Error::ValuesOffset { offset, length: values.len() })?;
        let chosen = usize::try_from(count).map_or(Some(rest), |count| rest.get(..count));
        let chosen = chosen.ok_or(Error::ValuesCount { count, available: rest.len() })?;
        let capacity = self.config.limits.script_values as usize;
        let first = usize::try_from(start).ok().filter(|&first| first <= capacity);
        let first = first.ok_or(Error::ScriptStart { start, capacity })?;
        let too_many = |capacity| Error::ScriptRange { start: first, count: chosen.len(), capacity };
        if chosen.len() > capacity - first {
            return Err(too_many(capacity));
        }
        // After the project's limit is raised, an effect keeps its old size until its new version arrives.
        let buffer = self.script_values(kind, subtype)?;
        let size = buffer.len();
        buffer.get_mut(first..first + chosen.len()).ok_or(too_many(size))?.copy_from_slice(chosen);
        Ok(())
    }

    /// `Game.ClearEffectScriptValues`.
    pub fn clear_effect_script_values(&mut self, kind: EffectType, subtype: i64) -> Result<(), Error> {
        self.script_values(kind, subtype).map(|values| values.fill(0.0))
    }

    fn slots(&self) -> impl Iterator<Item = Slot> + use<> {
        let enable_3d = self.config.limits.enable_3d;
        Slot::ALL.iter().copied().filter(move |&slot| enable_3d || slot != Slot::SkinnedMesh)
    }

    /// The effect at `path`, loaded with the usage of `fallback`, which an empty path selects.
    fn select(&mut self, slot: Slot, fallback: Option<EffectId>, path: &str) -> Result<Option<EffectId>, Error> {
        let usage = fallback.map_or(slot.usage(), |id| self.effect(id).program().usage());
        if path.is_empty() { Ok(fallback) } else { self.load_effect(usage, path).map(Some) }
    }

    fn script_values(&mut self, kind: EffectType, subtype: i64) -> Result<&mut [f32], Error> {
        let effect = self.effect_mut(self.script_target(kind, subtype)?);
        match effect.script_values().is_empty() {
            true => Err(Error::NoScriptValues { path: effect.program().path().to_owned() }),
            false => Ok(effect.script_values_mut()),
        }
    }

    fn script_target(&self, kind: EffectType, subtype: i64) -> Result<EffectId, Error> {
        let invalid = Error::InvalidSubtype { kind, subtype };
        if kind == EffectType::OFFSCREEN {
            return match (0..=i32::MAX.into()).contains(&subtype) {
                true => self.offscreen_effect(subtype).ok_or(Error::OffscreenNotSet(subtype)),
                false => Err(invalid),
            };
        }
        let slot = self.slots().find(|slot| slot.effect_type() == kind && kind != EffectType::NONE);
        let slot = slot.ok_or(Error::UnsupportedType(kind))?;
        let effect = match addressee(slot, subtype) {
            Addressee::Slot => self.slot_effect(slot),
            Addressee::Nothing | Addressee::Entity(Entity::Font(_)) => return Err(invalid),
            Addressee::Entity(_) if !self.assignments.has_map => return Err(Error::NoMap),
            Addressee::Entity(entity) => *self.assignments.entities.get(&entity).ok_or(Error::NoSuchEntity(entity))?,
        };
        effect.ok_or(Error::NotLoaded(slot))
    }
}

enum Addressee {
    Slot,
    Entity(Entity),
    Nothing,
}

/// What a subtype means for a slot.
fn addressee(slot: Slot, subtype: i64) -> Addressee {
    let entity = match (slot, subtype) {
        (Slot::GenericSprite | Slot::CritterSprite, 0) | (Slot::Font, -1) => return Addressee::Slot,
        (Slot::GenericSprite, _) => Entity::Item,
        (Slot::CritterSprite, _) => Entity::Critter,
        (Slot::Font, _) => Entity::Font,
        _ => return Addressee::Slot,
    };
    u32::try_from(subtype).map_or(Addressee::Nothing, |id| Addressee::Entity(entity(id)))
}
