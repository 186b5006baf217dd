#include "shim/elpa/image.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

struct listed_symbol {
    symbol value;
    listed_symbol *next;
    char name[];
};

static const Elf64_Phdr *end_of_segments(const struct dl_phdr_info *info)
{
    return info->dlpi_phdr + info->dlpi_phnum;
}

static void *in_memory(const struct dl_phdr_info *info, uintptr_t address)
{
    return (void *)(info->dlpi_addr + address); /* NOLINT(performance-no-int-to-ptr) */
}

static uintptr_t dynamic_entry(const struct dl_phdr_info *info, int tag)
{
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < end_of_segments(info); segment++)
        for (const Elf64_Dyn *entry = in_memory(info, segment->p_vaddr);
             segment->p_type == PT_DYNAMIC && entry->d_tag; entry++)
            if (entry->d_tag == tag)
                return entry->d_un.d_val;
    return 0;
}

/* The loader relocates these entries where it can write them. */
static const void *dynamic_table(const struct dl_phdr_info *info, int tag)
{
    uintptr_t address = dynamic_entry(info, tag);
    return address ? in_memory(info, address < info->dlpi_addr ? address : address - info->dlpi_addr) : NULL;
}

typedef struct {
    const char *name;
    const void **found;
    int count, most;
} name_search;

static int look_for_name(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)size;
    name_search *search = state;
    const char *names = dynamic_table(info, DT_STRTAB);
    if (names && memmem(names, dynamic_entry(info, DT_STRSZ), search->name, strlen(search->name) + 1))
        search->found[search->count++] = names;
    return search->count == search->most;
}

int find_objects_naming(const char *name, const void **found, int most)
{
    name_search search = {name, found, 0, most};
    dl_iterate_phdr(look_for_name, &search);
    return search.count;
}

static int take_segments(struct dl_phdr_info *info, size_t size, void *state)
{
    (void)size;
    image *x = state;
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < end_of_segments(info); segment++)
        if (segment->p_type == PT_LOAD && object_holds(x->object, in_memory(info, segment->p_vaddr)))
            x->segments = (struct dl_phdr_info){info->dlpi_addr, NULL, info->dlpi_phdr, info->dlpi_phnum};
    return x->segments.dlpi_phnum;
}

image image_of(const loaded_object *object)
{
    image x = {object};
    dl_iterate_phdr(take_segments, &x);
    return x;
}

typedef struct {
    const char *start;
    size_t bytes;
} mapped_file;

/* NULL unless all of it lies in the file. */
static const void *part_of(mapped_file file, size_t offset, size_t bytes)
{
    return offset <= file.bytes && bytes <= file.bytes - offset ? file.start + offset : NULL;
}

static bool file_has(mapped_file file, size_t offset, const void *expected, size_t bytes)
{
    const void *part = part_of(file, offset, bytes);
    return part && memcmp(part, expected, bytes) == 0;
}

/* It must have the same segments, and the same notes, among which is the build's ID. */
static bool is_loaded_from(const image *x, mapped_file file, const Elf64_Ehdr *header)
{
    const struct dl_phdr_info *info = &x->segments;
    bool is_same = file_has(file, header->e_phoff, info->dlpi_phdr, info->dlpi_phnum * sizeof(Elf64_Phdr));
    for (const Elf64_Phdr *segment = info->dlpi_phdr; segment < end_of_segments(info); segment++)
        if (segment->p_type == PT_NOTE)
            is_same &=
                file_has(file, segment->p_offset, in_memory(info, segment->p_vaddr), segment->p_filesz);
    return is_same;
}

static void list_symbols(image *x, const char *part, mapped_file file, const Elf64_Shdr *table,
                         const Elf64_Shdr *strings)
{
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
    const char *names = part_of(file, strings->sh_offset, strings->sh_size);
    if (!symbols || !names || !strings->sh_size || names[strings->sh_size - 1])
        return;
    for (const Elf64_Sym *s = symbols; s < symbols + table->sh_size / sizeof *s; s++) {
        const char *name = s->st_name < strings->sh_size ? names + s->st_name : "";
        void *address = in_memory(&x->segments, s->st_value);
        listed_symbol *listed =
            s->st_shndx != SHN_UNDEF && object_holds(x->object, address) && strstr(name, part)
                ? malloc(sizeof *listed + strlen(name) + 1)
                : NULL;
        if (!listed)
            continue;
        *listed = (listed_symbol){{address, s->st_size}, x->listed};
        memcpy(listed->name, name, strlen(name) + 1);
        x->listed = listed;
    }
}

static void read_sections(image *x, const char *part, mapped_file file)
{
    const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
    const Elf64_Shdr *sections = header && is_loaded_from(x, file, header)
                                     ? part_of(file, header->e_shoff, header->e_shnum * sizeof *sections)
                                     : NULL;
    for (int i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_SYMTAB && sections[i].sh_link < header->e_shnum)
            list_symbols(x, part, file, &sections[i], &sections[sections[i].sh_link]);
}

void image_read_symbols(image *x, const char *part)
{
    /* Without AT_BASE, the loader itself was the command. */
    const char *program = getauxval(AT_BASE) ? "/proc/self/exe" : program_invocation_name;
    int file = open(*x->object->path ? x->object->path : program, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    size_t bytes = (size_t)lseek(file, 0, SEEK_END);
    char *start = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (start == MAP_FAILED)
        return;
    read_sections(x, part, (mapped_file){start, bytes});
    munmap(start, bytes);
}

symbol image_symbol(const image *x, const char *name)
{
    for (const listed_symbol *listed = x->listed; listed; listed = listed->next)
        if (strcmp(listed->name, name) == 0)
            return listed->value;
    void *address = object_symbol(x->object, name);
    const Elf64_Sym *entry = NULL;
    bool has_size = address && dladdr1(address, &(Dl_info){0}, (void **)&entry, RTLD_DL_SYMENT) && entry;
    return (symbol){address, has_size ? entry->st_size : 0};
}

/* Code has constants among it only where no segment without code holds more than the loader's tables. Those
 * come first. */
static bool may_hold_constants(const struct dl_phdr_info *info, const Elf64_Phdr *segment)
{
    bool has_own_segment = false;
    for (const Elf64_Phdr *other = info->dlpi_phdr; other < end_of_segments(info); other++)
        has_own_segment |= other->p_type == PT_LOAD && other->p_flags == PF_R && other->p_offset;
    return segment->p_type == PT_LOAD &&
           (segment->p_flags == PF_R || (segment->p_flags == (PF_R | PF_X) && !has_own_segment));
}

const char *image_text(const image *x, const char *text, const char *from)
{
    for (const Elf64_Phdr *segment = x->segments.dlpi_phdr; segment < end_of_segments(&x->segments);
         segment++) {
        const char *start = in_memory(&x->segments, segment->p_vaddr), *end = start + segment->p_filesz;
        start = (uintptr_t)from > (uintptr_t)start ? from : start;
        const char *found = may_hold_constants(&x->segments, segment) && start < end
                                ? memmem(start, (size_t)(end - start), text, strlen(text))
                                : NULL;
        if (found)
            return found;
    }
    return NULL;
}

void image_replace_import(const image *x, const char *name, void *replacement)
{
    static const int tags[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    const struct dl_phdr_info *info = &x->segments;
    const Elf64_Sym *symbols = dynamic_table(info, DT_SYMTAB);
    const char *names = dynamic_table(info, DT_STRTAB);
    for (size_t i = 0; i < sizeof tags / sizeof *tags; i++) {
        const Elf64_Rela *relocations = dynamic_table(info, tags[i][0]);
        for (size_t k = 0; k < dynamic_entry(info, tags[i][1]) / sizeof *relocations; k++)
            if (strcmp(names + symbols[ELF64_R_SYM(relocations[k].r_info)].st_name, name) == 0)
                object_patch(x->object, in_memory(info, relocations[k].r_offset), replacement);
    }
}

/* A landing pad, and a jump to the address that follows these bytes. */
#if defined(__x86_64__)
#define JUMP_CODE "\xf3\x0f\x1e\xfa" /* endbr64 */ "\xff\x25\0\0\0\0" /* jmp *0(%rip) */
#elif defined(__aarch64__)
#define JUMP_CODE \
    "\x5f\x24\x03\xd5" /* bti c */ "\x50\0\0\x58" /* ldr x16, .+8 */ "\0\x02\x1f\xd6" /* br x16 */
#else
#define JUMP_CODE ""
#endif

/* The pages stay executable throughout, so a refusal at either step leaves code that runs. */
bool image_replace_function(symbol function, void *replacement)
{
    size_t code_bytes = sizeof JUMP_CODE - 1, bytes = code_bytes + sizeof replacement;
    char *start = function.address;
    size_t offset = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    if (!code_bytes || function.bytes < bytes ||
        mprotect(start - offset, offset + bytes, PROT_READ | PROT_WRITE | PROT_EXEC))
        return false;
    memcpy(start, JUMP_CODE, code_bytes);
    memcpy(start + code_bytes, &replacement, sizeof replacement);
    __builtin___clear_cache(start, start + bytes);
    (void)mprotect(start - offset, offset + bytes, PROT_READ | PROT_EXEC);
    return true;
}
