/* Prints one line for each event, until Effects/Quit.fofx arrives. */

#include <assert.h>
#include <fofx_client.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The fragment shader's last statement, or "none". */
static void print_shader(const FofxClient *client, const char *path) {
    char name[256];
    /* The tail shows that a name needs no terminator. */
    size_t name_size = (size_t)sprintf(name, "%s-1-frag-glsl tail", path) - strlen(" tail");
    size_t size = 1;
    const char *content = fofx_find_file(client, name, name_size, &size);
    if (content == NULL) {
        assert(size == 0);
        printf(" none");
        return;
    }
    char *text = memcpy(calloc(size + 1, 1), content, size);
    printf(" %s", strtok(strrchr(text, '=') + 2, ";"));
    free(text);
}

static void check_null_arguments(FofxClient *client) {
    size_t size = 1;
    assert(fofx_connect(NULL, "", "") == NULL);
    assert(fofx_poll(NULL) == NULL && fofx_wait(NULL, 1) == NULL);
    assert(fofx_find_file(NULL, "a", 1, &size) == NULL && size == 0);
    assert(fofx_find_file(client, NULL, 0, &size) == NULL);
    assert(fofx_find_file(client, "\xff", 1, &size) == NULL);
    assert(fofx_find_file(client, "a", 1, NULL) == NULL);
    fofx_report(NULL, "a", 1, NULL);
    fofx_report(client, NULL, 1, NULL);
    fofx_report(client, "unknown", 1, "\xff");
    fofx_close(NULL);
    fofx_close(fofx_connect("no such folder", NULL, NULL));
}

int main(int argc, char **argv) {
    assert(argc == 2);
    FofxClient *client = fofx_connect(argv[1], "C test", "spv, glsl");
    check_null_arguments(client);

    const FofxEvent *event;
    while ((event = fofx_wait(client, 60000)) != NULL && strcmp(event->path, "Effects/Quit.fofx") != 0) {
        static const char *const KINDS[] = {"", "connected", "disconnected", "effect", "failed", "removed", "synced"};
        printf("%s", KINDS[event->kind]);
        if (event->path[0] != '\0') {
            printf(" %s", event->path);
            print_shader(client, event->path);
        }
        if (event->kind == FOFX_EVENT_EFFECT) {
            assert(strcmp(event->usage, "QuadSprite") == 0 && event->limits.script_values == 16);
            for (size_t i = 0; i < event->parameter_count; i++) {
                const FofxParameter *it = &event->parameters[i];
                printf(", %s %s at %u in %g..%g:", it->type_name, it->name, (unsigned)it->offset, it->low, it->high);
                for (size_t j = 0; j < it->value_count; j++) {
                    printf(" %g", it->values[j]);
                }
            }
            fofx_report(client, event->path, event->generation, NULL);
        }
        if (event->kind == FOFX_EVENT_FAILED) {
            assert(event->diagnostic_count > 0 && strstr(event->message, event->diagnostics[0].message) != NULL);
            printf(" %s on line %u", event->diagnostics[0].severity, (unsigned)event->diagnostics[0].line);
        }
        printf("\n");
        fflush(stdout);
    }

    int status = event == NULL;
    fofx_close(client);
    return status;
}
