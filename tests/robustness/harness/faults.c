// Preloaded into fofxd. Each fault is on while a file of its name is in the folder $FAULT_SWITCHES, and touches only
// paths under $FAULT_PREFIX.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))

static bool is_on(const char* fault, const char* path)
{
    const char *switches = getenv("FAULT_SWITCHES"), *prefix = getenv("FAULT_PREFIX");
    char file[PATH_MAX];
    if (!switches || !prefix || strncmp(path, prefix, strlen(prefix)) != 0) return false;
    snprintf(file, sizeof file, "%s/%s", switches, fault);
    return access(file, F_OK) == 0;
}

static bool is_on_for_descriptor(const char* fault, int fd)
{
    char link[64], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && is_on(fault, path);
}

static int fail(int error)
{
    errno = error;
    return -1;
}

static int write_error(int fd)
{
    return is_on_for_descriptor("full", fd) ? ENOSPC : is_on_for_descriptor("read-only", fd) ? EROFS : 0;
}

ssize_t write(int fd, const void* bytes, size_t count)
{
    int error = write_error(fd);
    // A disk fills up in the middle of a write.
    if (error == ENOSPC && count > 1) (void)REAL(write)(fd, bytes, count / 2);
    return error ? fail(error) : REAL(write)(fd, bytes, count);
}

ssize_t pwrite64(int fd, const void* bytes, size_t count, off64_t offset)
{
    int error = write_error(fd);
    return error ? fail(error) : REAL(pwrite64)(fd, bytes, count, offset);
}

int open64(const char* path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if ((flags & O_ACCMODE) != O_RDONLY && is_on("read-only", path)) return fail(EROFS);
    if (strstr(path, "Locked") && is_on("locked", path)) return fail(EACCES);
    return REAL(open64)(path, flags, mode);
}

int mkdir(const char* path, mode_t mode)
{
    return access(path, F_OK) != 0 && is_on("read-only", path) ? fail(EROFS) : REAL(mkdir)(path, mode);
}

int rename(const char* from, const char* to)
{
    return is_on("read-only", to) ? fail(EROFS) : REAL(rename)(from, to);
}

int unlink(const char* path)
{
    return is_on("read-only", path) ? fail(EROFS) : REAL(unlink)(path);
}

int inotify_add_watch(int fd, const char* path, uint32_t mask)
{
    if (is_on("no-watches", path)) return fail(ENOSPC);
    // A network mount reports the daemon's own writes, and nobody else's.
    bool is_silent = is_on("no-events", path) || (is_on("remote", path) && !strstr(path, "/.fofxd"));
    return REAL(inotify_add_watch)(fd, path, is_silent ? IN_UNMOUNT : mask);
}
