#include "EffectHotReload.h"

#include "Application.h"

#include "fofx_client.h"

#include <cstdlib>

FO_BEGIN_NAMESPACE

namespace
{
    // Vulkan frees an effect's pipelines at once, while up to two frames that use them are in flight
    constexpr uint64_t FRAMES_BEFORE_FREE = 3;

    // One backend effect, and what it was made from
    struct Version
    {
        unique_nptr<RenderEffect> Effect {};
        map<string, string> Files {};
    };

    // Reads each file once, and remembers it in `files`
    auto Recording(map<string, string>& files, const RenderEffectLoader& loader) -> RenderEffectLoader
    {
        return [&files, &loader](string_view name) -> string {
            auto it = files.find(name);
            return (it != files.end() ? it : files.emplace(name, loader(name)).first)->second;
        };
    }

    // The engine does not tell which flavor its renderer reads, but the names that it asked for do
    auto FlavorOf(const Version& version) -> string
    {
        constexpr string_view marker = ".fofx-1-vert-";

        for (const string& name : version.Files | std::views::keys) {
            if (size_t at = name.rfind(marker); at != string::npos) {
                return name.substr(at + marker.size());
            }
        }

        return {};
    }

    // The engine puts whole shaders ahead of the driver's log, and leaves each log's terminator in the text
    auto Describe(const std::exception& error, const Version& version) -> string
    {
        const auto* engine_error = dynamic_cast<const BaseEngineException*>(&error);

        if (engine_error == nullptr) {
            return error.what();
        }

        string text {engine_error->message()};

        for (const string& param : engine_error->params()) {
            if (std::ranges::none_of(version.Files, [&](const auto& file) { return file.second == param; })) {
                text.append(": ").append(param);
            }
        }

        std::erase(text, '\0');
        return text;
    }

    void CopyInputs(const RenderEffect& from, RenderEffect& to)
    {
        // Assigning an empty optional would still copy its storage, which is kilobytes for the bones
        auto copy_buffers = [&](auto... member) { ((from.*member ? void(to.*member = *(from.*member)) : (to.*member).reset()), ...); };

        to.MainTex = from.MainTex;
        to.IndoorMaskTex = from.IndoorMaskTex;
        to.BackgroundTex = from.BackgroundTex;
        to.DisableBlending = from.DisableBlending;
        to.DepthVariant = from.DepthVariant;
        to.CullMode = from.CullMode;
        copy_buffers(&RenderEffect::ProjBuf, &RenderEffect::MainTexBuf, &RenderEffect::EggBuf, &RenderEffect::SpriteBorderBuf, &RenderEffect::ParticleSamplingBuf);
        copy_buffers(&RenderEffect::TimeBuf, &RenderEffect::RandomValueBuf, &RenderEffect::ScriptValueBuf, &RenderEffect::CameraBuf);
#if FO_ENABLE_3D
        std::ranges::copy(from.ModelTex, to.ModelTex);
        to.DisableShadow = from.DisableShadow;
        to.MatrixCount = from.MatrixCount;
        copy_buffers(&RenderEffect::ModelBuf, &RenderEffect::ModelTexBuf, &RenderEffect::ModelAnimBuf);
#endif
    }

    // A block of another size than the engine's would draw garbage
    void CheckLimits(const RenderEffect& effect, const FofxLimits& limits)
    {
        auto check = [](bool used, string_view option, size_t baked, size_t built) {
            if (used && baked != built) {
                throw EffectLoadException(strex("fofxd has {} = {}, but this game was built with {}", option, baked, built).str());
            }
        };

        check(effect.IsNeedScriptValueBuf(), "FO_EFFECT_SCRIPT_VALUES", limits.script_values, EFFECT_SCRIPT_VALUES);
#if FO_ENABLE_3D
        check(effect.IsNeedModelBuf(), "FO_MODEL_MAX_BONES", limits.max_bones, MODEL_MAX_BONES);
        check(effect.IsNeedModelTexBuf(), "FO_MODEL_MAX_TEXTURES", limits.max_textures, MODEL_MAX_TEXTURES);
#endif
    }
}

// The connection, and what the proxies share. They keep it alive, so they and EffectHotReload may end in any order
class EffectHotReload::Feed final
{
public:
    Feed(ptr<IAppRender> render, string_view location) :
        Render {render},
        Location {location}
    {
    }

    void Connect(const string& flavor);
    void Update();
    auto Build(EffectUsage usage, const string& path) -> optional<Version>;
    void Reject(const string& path, const string& reason);
    void Retire(Version& version);

    ptr<IAppRender> Render;
    string Location;
    multimap<string, Proxy*> Proxies {};

private:
    struct Offer
    {
        uint64_t Generation {};
        FofxLimits Limits {};
    };

    void Receive(const FofxEvent& event);
    auto Find(string_view name) const -> optional<string_view>;

    std::unique_ptr<FofxClient, decltype(&fofx_close)> _client {nullptr, &fofx_close};
    map<string, Offer> _offers {};
    deque<pair<uint64_t, unique_nptr<RenderEffect>>> _retired {};
    uint64_t _frame {};
};

// What the engine's sprites, fonts and models point at. It holds the inputs and script values, and forwards each draw
class EffectHotReload::Proxy final : public RenderEffect
{
public:
    Proxy(std::shared_ptr<Feed> feed, Version version) :
        RenderEffect(version.Effect->GetUsage(), version.Effect->GetName(), [&](string_view name) { return version.Files.at(string(name)); }),
        _feed {std::move(feed)},
        _current {std::move(version)},
        _entry {_feed->Proxies.emplace(_name, this)}
    {
    }

    ~Proxy() override { _feed->Proxies.erase(_entry); }

    [[nodiscard]] auto GetFiles() const -> const map<string, string>& { return _current.Files; }

    void Swap(Version version)
    {
        // A version that has never drawn is no fallback
        if (_fallback.Effect) {
            _feed->Retire(_current);
        }
        else {
            _fallback = std::move(_current);
        }

        Adopt(std::move(version));
    }

    void BeginFrame()
    {
        if (_hasDrawn) {
            _feed->Retire(_fallback);
        }
    }

    void DrawBuffer(ptr<RenderDrawBuffer> dbuf, size_t start_index, optional<size_t> indices_to_draw, nptr<const RenderTexture> custom_tex) override
    {
        auto draw = [&](RenderEffect& effect) {
            CopyInputs(*this, effect);
            effect.DrawBuffer(dbuf, start_index, indices_to_draw, custom_tex);
            // A backend clears the buffers that last for one draw
            CopyInputs(effect, *this);
        };

        try {
            draw(*_current.Effect);
            _hasDrawn = true;
        }
        catch (const std::exception& error) {
            // Some faults show only in a draw: SDL_GPU builds pipelines late, and a draw may need a variant that was removed
            if (!_fallback.Effect) {
                throw;
            }

            draw(*_fallback.Effect);
            _feed->Reject(_name, Describe(error, _current));
            _feed->Retire(_current);
            Adopt(std::exchange(_fallback, {}));
        }
    }

private:
    // The engine asks what to supply through getters that are not virtual, so their fields must follow the real effect's
    void Adopt(Version version)
    {
        _current = std::move(version);
        _hasDrawn = false;

        const RenderEffect& real = *_current.Effect;
        auto copy = [&](auto... member) { (MemCopy(&(this->*member), &(real.*member), sizeof(real.*member)), ...); };

        copy(&Proxy::_passCount, &Proxy::_depthWrite, &Proxy::_depthFunc, &Proxy::_depthVariants, &Proxy::_cullVariants);
        copy(&Proxy::_needMainTex, &Proxy::_needBackgroundTex, &Proxy::_needIndoorMaskTex, &Proxy::_needEggBuf, &Proxy::_needProjBuf, &Proxy::_needMainTexBuf);
        copy(&Proxy::_needSpriteBorderBuf, &Proxy::_needParticleSamplingBuf, &Proxy::_needTimeBuf, &Proxy::_needRandomValueBuf, &Proxy::_needCameraBuf);
#if FO_ENABLE_3D
        copy(&Proxy::_needModelBuf, &Proxy::_needAnyModelTex, &Proxy::_needModelTex, &Proxy::_needModelTexBuf, &Proxy::_needModelAnimBuf);
#endif

        // Stays set when an edit drops the block, or the scripts that write to it would start to throw
        _needScriptValueBuf |= real.IsNeedScriptValueBuf();

        if (_needScriptValueBuf && !ScriptValueBuf) {
            ScriptValueBuf = ScriptValueBuffer();
        }
    }

    std::shared_ptr<Feed> _feed;
    Version _current;
    multimap<string, Proxy*>::iterator _entry;
    Version _fallback {}; // The version before, until the current one has drawn for a frame
    bool _hasDrawn {};
};

void EffectHotReload::Feed::Connect(const string& flavor)
{
    if (!_client) {
        _client.reset(fofx_connect(Location.c_str(), FO_DEV_NAME, flavor.c_str()));
    }
}

void EffectHotReload::Feed::Update()
{
    _frame++;

    while (!_retired.empty() && _frame - _retired.front().first >= FRAMES_BEFORE_FREE) {
        _retired.pop_front();
    }

    for (Proxy* proxy : Proxies | std::views::values) {
        proxy->BeginFrame();
    }

    while (const FofxEvent* event = fofx_poll(_client.get())) {
        switch (event->kind) {
        case FOFX_EVENT_CONNECTED:
            WriteLog("fofxd: connected to version {}", event->message);
            break;
        case FOFX_EVENT_DISCONNECTED:
        case FOFX_EVENT_FAILED:
            WriteLog("fofxd: {}", event->message);
            break;
        case FOFX_EVENT_EFFECT:
            Receive(*event);
            break;
        case FOFX_EVENT_REMOVED:
            // Whatever uses it keeps drawing with it
            _offers.erase(event->path);
            break;
        default:
            break;
        }
    }
}

void EffectHotReload::Feed::Receive(const FofxEvent& event)
{
    string path = event.path;
    _offers[path] = {event.generation, event.limits};

    for (auto [it, end] = Proxies.equal_range(path); it != end; ++it) {
        Proxy& proxy = *it->second;

        // On connecting, the feed sends what the game has just read from disk
        if (std::ranges::all_of(proxy.GetFiles(), [this](const auto& file) { return Find(file.first) == file.second; })) {
            continue;
        }

        optional<Version> version = Build(proxy.GetUsage(), path);

        if (!version) {
            return;
        }

        proxy.Swap(std::move(*version));
        WriteLog("fofxd: reloaded {}", path);
    }

    // An effect that is not loaded yet counts as taken: its first load will read this version
    fofx_report(_client.get(), path.c_str(), event.generation, nullptr);
}

// Reads only from the feed: the engine's file system remembers the sizes that files had at start-up
auto EffectHotReload::Feed::Build(EffectUsage usage, const string& path) -> optional<Version>
{
    auto offer = _offers.find(path);

    if (offer == _offers.end()) {
        return std::nullopt;
    }

    RenderEffectLoader loader = [this](string_view name) -> string {
        optional<string_view> content = Find(name);
        return content ? string(*content) : throw EffectLoadException("File is not in the feed", name);
    };

    Version version;

    try {
        version.Effect = Render->CreateEffect(usage, path, Recording(version.Files, loader));
        CheckLimits(*version.Effect, offer->second.Limits);
        return version;
    }
    catch (const std::exception& error) {
        Reject(path, Describe(error, version));
        return std::nullopt;
    }
}

void EffectHotReload::Feed::Reject(const string& path, const string& reason)
{
    WriteLog("fofxd: kept the old {}: {}", path, reason);

    if (auto offer = _offers.find(path); offer != _offers.end()) {
        fofx_report(_client.get(), path.c_str(), offer->second.Generation, reason.c_str());
    }
}

void EffectHotReload::Feed::Retire(Version& version)
{
    if (version.Effect) {
        _retired.emplace_back(_frame, std::exchange(version, {}).Effect);
    }
}

auto EffectHotReload::Feed::Find(string_view name) const -> optional<string_view>
{
    size_t size = 0;
    const char* content = fofx_find_file(_client.get(), name.data(), name.size(), &size);
    return content != nullptr ? optional<string_view>({content, size}) : std::nullopt;
}

auto EffectHotReload::DefaultLocation() -> string
{
    const char* location = std::getenv("FOFXD_FEED");
    return location != nullptr ? location : (IsPackaged() ? "" : ".");
}

EffectHotReload::EffectHotReload(ptr<IAppRender> render, string_view location) :
    _feed {std::make_shared<Feed>(render, location)}
{
}

auto EffectHotReload::CreateEffect(EffectUsage usage, string_view path, const RenderEffectLoader& loader) -> unique_ptr<RenderEffect>
{
    if (_feed->Location.empty()) {
        return _feed->Render->CreateEffect(usage, path, loader);
    }

    Version version = _feed->Build(usage, string(path)).value_or(Version {});

    if (!version.Effect) {
        version.Effect = _feed->Render->CreateEffect(usage, path, Recording(version.Files, loader));
    }

    string flavor = FlavorOf(version);

    // The null renderer reads no shaders
    if (flavor.empty()) {
        return version.Effect.take_not_null();
    }

    _feed->Connect(flavor);
    return SafeAlloc::MakeUnique<Proxy>(_feed, std::move(version));
}

void EffectHotReload::Update()
{
    _feed->Update();
}

FO_END_NAMESPACE
