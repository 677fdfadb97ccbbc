// Draws one effect over a window with OpenGL 3.3, and reloads it on every save. See docs/feed.md.

#include <epoxy/gl.h>

#include <GLFW/glfw3.h>
#include <fofx_client.h>

#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

// The engine's blocks that this example fills, at the binding of their index.
constexpr const char* BLOCKS[] = {"ProjBuf", "TimeBuf"};

// One pass of an effect.
struct Program {
    GLuint id = glCreateProgram();

    Program() = default;
    Program(const Program&) = delete;
    Program& operator=(const Program&) = delete;
    ~Program() { glDeleteProgram(id); }
};

using Passes = std::vector<std::unique_ptr<Program>>;

std::string find_file(const FofxClient* client, const std::string& name) {
    size_t size = 0;
    const char* content = fofx_find_file(client, name.data(), name.size(), &size);
    return content != nullptr ? std::string(content, size) : std::string();
}

void attach(const Program& program, GLenum stage, const std::string& source) {
    const char* text = source.c_str();
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 1, &text, nullptr);
    glCompileShader(shader);
    glAttachShader(program.id, shader);
    glDeleteShader(shader);  // It lives while it is attached.

    GLint compiled = GL_FALSE;
    glGetShaderiv(shader, GL_COMPILE_STATUS, &compiled);
    if (compiled == GL_FALSE) {
        char log[4096] = "";
        glGetShaderInfoLog(shader, sizeof log, nullptr, log);
        throw std::runtime_error(log);
    }
}

void link(const Program& program) {
    GLint linked = GL_FALSE;
    glLinkProgram(program.id);
    glGetProgramiv(program.id, GL_LINK_STATUS, &linked);
    if (linked == GL_FALSE) {
        char log[4096] = "";
        glGetProgramInfoLog(program.id, sizeof log, nullptr, log);
        throw std::runtime_error(log);
    }
    for (GLuint binding = 0; binding < std::size(BLOCKS); binding++) {
        if (GLuint block = glGetUniformBlockIndex(program.id, BLOCKS[binding]); block != GL_INVALID_INDEX) {
            glUniformBlockBinding(program.id, block, binding);
        }
    }
}

// Throws the driver's log if it refuses a pass.
Passes load(const FofxClient* client, const std::string& path) {
    for (Passes passes;;) {
        std::string prefix = path.substr(0, path.rfind('.')) + ".fofx-" + std::to_string(passes.size() + 1);
        std::string vertex = find_file(client, prefix + "-vert-glsl");
        if (vertex.empty()) {
            return passes;
        }
        const Program& program = *passes.emplace_back(std::make_unique<Program>());
        attach(program, GL_VERTEX_SHADER, vertex);
        attach(program, GL_FRAGMENT_SHADER, find_file(client, prefix + "-frag-glsl"));
        link(program);
    }
}

// The whole of hot reload: called between frames, it replaces `passes` only with a version that the driver took.
void follow_feed(FofxClient* client, const std::string& path, Passes& passes) {
    while (const FofxEvent* event = fofx_poll(client)) {
        if (event->kind == FOFX_EVENT_EFFECT) {
            try {
                if (event->path == path) {
                    passes = load(client, path);
                }
                fofx_report(client, event->path, event->generation, nullptr);
            } catch (const std::runtime_error& error) {
                std::fprintf(stderr, "%s: %s\n", event->path, error.what());
                fofx_report(client, event->path, event->generation, error.what());
            }
        } else if (event->kind == FOFX_EVENT_FAILED || event->kind == FOFX_EVENT_DISCONNECTED) {
            std::fprintf(stderr, "%s\n", event->message);
        } else if (event->kind == FOFX_EVENT_SYNCED && passes.empty()) {
            std::fprintf(stderr, "waiting for a good version of %s\n", path.c_str());
        }
    }
}

// A white quad over the window, with the engine's 2D inputs: 0 position, 1 colour, 2 UV.
void bind_quad() {
    const float corners[] = {-1, -1, 0, 1, 1, -1, 1, 1, -1, 1, 0, 0, 1, 1, 1, 0};
    GLuint array = 0;
    GLuint buffer = 0;
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_ARRAY_BUFFER, buffer);
    glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 4 * sizeof(float), nullptr);
    glVertexAttrib4f(1, 1, 1, 1, 1);
    glVertexAttribPointer(2, 2, GL_FLOAT, GL_FALSE, 4 * sizeof(float), reinterpret_cast<void*>(2 * sizeof(float)));
    glEnableVertexAttribArray(0);
    glEnableVertexAttribArray(2);
}

void run(GLFWwindow* window, FofxClient* client, const std::string& path) {
    GLuint buffers[std::size(BLOCKS)] = {};
    glGenBuffers(std::size(BLOCKS), buffers);
    bind_quad();
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_ONE_MINUS_SRC_ALPHA);

    for (Passes passes; glfwWindowShouldClose(window) == GLFW_FALSE; glfwWaitEventsTimeout(1.0 / 60)) {
        follow_feed(client, path, passes);

        auto time = static_cast<float>(glfwGetTime());
        const float blocks[][16] = {{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, {time, 0, 0, 0, time}};
        for (GLuint binding = 0; binding < std::size(BLOCKS); binding++) {
            glBindBufferBase(GL_UNIFORM_BUFFER, binding, buffers[binding]);
            glBufferData(GL_UNIFORM_BUFFER, sizeof blocks[binding], blocks[binding], GL_STREAM_DRAW);
        }

        int width = 0;
        int height = 0;
        glfwGetFramebufferSize(window, &width, &height);
        glViewport(0, 0, width, height);
        glClear(GL_COLOR_BUFFER_BIT);
        for (const auto& program : passes) {
            glUseProgram(program->id);
            glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
        }
        glfwSwapBuffers(window);
    }
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fprintf(stderr, "usage: viewer PROJECT_OR_URL RESOURCE_PATH\n");
        return 2;
    }

    glfwSetErrorCallback([](int, const char* message) { std::fprintf(stderr, "%s\n", message); });
    if (glfwInit() == GLFW_FALSE) {
        return 1;
    }
    glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
    glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
    glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
    glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
    GLFWwindow* window = glfwCreateWindow(640, 480, argv[2], nullptr, nullptr);
    if (window == nullptr) {
        return 1;
    }
    glfwMakeContextCurrent(window);

    FofxClient* client = fofx_connect(argv[1], "OpenGL example", "glsl");
    run(window, client, argv[2]);
    fofx_close(client);
    glfwTerminate();
}
