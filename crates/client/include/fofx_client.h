/* Hot reload for games: the C99 API of fofx-client.
 *
 * The client copies what you pass, and owns what it returns. A returned pointer is valid until the next fofx_poll,
 * fofx_wait or fofx_close on that client; never free one. Strings are UTF-8, and end in NUL unless they come with a size.
 * A NULL client is allowed, and has no events and no files. No function throws or unwinds.
 */

#ifndef FOFX_CLIENT_H
#define FOFX_CLIENT_H

/* Generated from src/c_api. To update it, run this crate's tests with FOFX_UPDATE_HEADER=1. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Later versions may add kinds: skip those that you do not know.
typedef enum FofxEventKind {
    // `message` is the daemon's version. Generations start again with each daemon.
    FOFX_EVENT_CONNECTED = 1,
    // `message` says why. The client keeps trying, and its files stay.
    FOFX_EVENT_DISCONNECTED = 2,
    // A new version of `path` is ready for `fofx_find_file`. It ends an earlier failure. Answer with `fofx_report`.
    FOFX_EVENT_EFFECT = 3,
    // The newest text of `path` has errors. Its last good files stay.
    FOFX_EVENT_FAILED = 4,
    // `path` and its files are gone.
    FOFX_EVENT_REMOVED = 5,
    // Every effect has been announced since the client connected.
    FOFX_EVENT_SYNCED = 6,
} FofxEventKind;

// A subscription to one project's effects. Use it from one thread at a time.
typedef struct FofxClient FofxClient;

// The engine's compile-time limits that an effect was built for.
typedef struct FofxLimits {
    uint32_t max_passes;
    uint32_t script_values;
    uint32_t max_bones;
    uint32_t max_textures;
    bool enable_3d;
} FofxLimits;

typedef struct FofxDiagnostic {
    // "error" or "warning".
    const char *severity;
    const char *code;
    const char *file;
    // Lines and columns count from 1.
    uint32_t line;
    uint32_t column;
    const char *message;
    const char *help;
} FofxDiagnostic;

// A live parameter of a generated effect. `ScriptValueBuf` holds its difference from `values`, from index `offset` on.
typedef struct FofxParameter {
    const char *name;
    // "float", "vec2", "color", ...
    const char *type_name;
    uint32_t offset;
    // The authored value, one number for each component.
    const float *values;
    size_t value_count;
    // Infinite where the author set no bound.
    float low;
    float high;
} FofxParameter;

// No string is NULL. What does not apply to the kind is empty or zero. Later versions may add fields at the end.
typedef struct FofxEvent {
    enum FofxEventKind kind;
    // The resource path, such as "Effects/Fog.fofx".
    const char *path;
    uint64_t generation;
    // For an effect or a failure: the diagnostics as "file:line:column: severity: message" lines.
    const char *message;
    // The usage that fits the effect: "QuadSprite", "Model", ...
    const char *usage;
    struct FofxLimits limits;
    const struct FofxDiagnostic *diagnostics;
    size_t diagnostic_count;
    const struct FofxParameter *parameters;
    size_t parameter_count;
} FofxEvent;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Starts following a daemon, and returns at once. The daemon may be absent, start later or restart.
//
// `location` is the project's folder, a folder inside it, or the `ws://` URL that `fofxd status` shows. `name` is shown
// by `fofxd status`. `flavors` is a list such as "glsl" or "spv,glsl". Returns NULL if `location` is NULL. Pass the
// result to `fofx_close`.
struct FofxClient *fofx_connect(const char *location, const char *name, const char *flavors);

// Ends the client's thread and frees the client, with everything that it returned.
void fofx_close(struct FofxClient *client);

// The next event, or NULL if there is none. It does no IO and never waits for the daemon.
const struct FofxEvent *fofx_poll(struct FofxClient *client);

// Like `fofx_poll`, but waits up to `milliseconds` for an event.
const struct FofxEvent *fofx_wait(struct FofxClient *client, uint32_t milliseconds);

// The bytes of a baked file, such as "Effects/Fog.fofx-1-frag-glsl", or NULL if the feed has no such file.
//
// `name` is `name_size` bytes long and needs no terminator. The result is `*size` bytes long and has none. Only
// `fofx_poll` and `fofx_wait` change the answers, a whole effect at a time, so a loader never mixes two versions.
const char *fofx_find_file(const struct FofxClient *client, const char *name, size_t name_size, size_t *size);

// Says what became of a `FOFX_EVENT_EFFECT`, for `fofxd status`. It does no IO.
//
// `error` is NULL if the game took the effect, else the reason, such as the driver's log. A later report on the same
// generation replaces an earlier one.
void fofx_report(const struct FofxClient *client, const char *path, uint64_t generation, const char *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* FOFX_CLIENT_H */
