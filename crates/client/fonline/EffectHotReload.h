// Hot reload of effects in the FOnline engine, from a fofxd daemon. See docs/hot-reload.md.

#pragma once

#include "Common.h"

#include "Rendering.h"

#include <memory>

FO_BEGIN_NAMESPACE

class IAppRender;

// One for each EffectManager, used from the thread that draws
class EffectHotReload final
{
public:
    // The FOFXD_FEED environment variable if it is set; else the working folder, or nothing in a packaged game
    [[nodiscard]] static auto DefaultLocation() -> string;

    // `location` is a folder of the project, or the daemon's ws:// URL. If it is empty, reloading is off
    explicit EffectHotReload(ptr<IAppRender> render, string_view location = DefaultLocation());

    // Stands in for IAppRender::CreateEffect. The result keeps its address while its shaders are replaced
    [[nodiscard]] auto CreateEffect(EffectUsage usage, string_view path, const RenderEffectLoader& loader) -> unique_ptr<RenderEffect>;

    // Call once a frame, before anything is drawn
    void Update();

private:
    class Feed;
    class Proxy;

    std::shared_ptr<Feed> _feed;
};

FO_END_NAMESPACE
