/* Follows Intel's definitions, and shares no code with the level that it tests. */
#include "tests/kernels/emulate_amx.h"

static volatile bool configured;
static volatile long products;

#ifdef __x86_64__
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    int rows, bytes;
    uint8_t data[16][64];
} Register;

static Register registers[8];
static volatile long traps;

static void require(bool condition, const char *fault)
{
    if (condition) return;
    _exit(write(STDERR_FILENO, fault, strlen(fault)) > 0 ? 3 : 4);
}

static void release(void)
{
    memset(registers, 0, sizeof registers);
    configured = false;
}

static void configure(const uint8_t *bytes)
{
    release();
    if (bytes[0] == 0) return;
    require(bytes[0] == 1, "AMX: an unknown palette\n");
    for (int i = 1; i < 64; i++) {
        bool shape = (i >= 16 && i < 32) || (i >= 48 && i < 56);
        require(shape || bytes[i] == 0, "AMX: a reserved byte or a starting row is set\n");
    }
    for (int i = 0; i < 8; i++) {
        Register *tile = &registers[i];
        tile->bytes = bytes[16 + 2 * i] | bytes[17 + 2 * i] << 8;
        tile->rows = bytes[48 + i];
        require(tile->bytes <= 64 && tile->rows <= 16 && !tile->bytes == !tile->rows,
                "AMX: an impossible shape\n");
    }
    configured = true;
}

static Register *usable(int number)
{
    require(number < 8 && registers[number].rows, "AMX: a register is not configured\n");
    require(registers[number].bytes % 4 == 0, "AMX: rows are not whole words\n");
    return &registers[number];
}

static void add_product(Register *sums, const Register *a, const Register *b)
{
    require(sums != a && sums != b && a != b, "AMX: a product names a register twice\n");
    require(sums->rows == a->rows && sums->bytes == b->bytes && a->bytes == 4 * b->rows,
            "AMX: a product's shapes do not match\n");
    for (int m = 0; m < sums->rows; m++) {
        uint32_t row[16];
        memcpy(row, sums->data[m], sizeof row);
        for (int k = 0; k < a->bytes; k++) {
            for (int n = 0; n < sums->bytes / 4; n++)
                row[n] += a->data[m][k] * (int8_t)b->data[k / 4][4 * n + k % 4];
        }
        memcpy(sums->data[m], row, sizeof row);
    }
    products++;
}

/* An instruction with a three-byte VEX prefix. A memory operand's index is kept apart, since it is
 * the stride of a load or store. */
typedef struct {
    int operation, reg, rm, vvvv, length;
    bool in_memory;
    uint8_t *address;
    greg_t index;
} Instruction;

#define OPERATION(prefix, opcode) ((prefix) << 8 | (opcode))
enum { NO_PREFIX, PREFIX_66, PREFIX_F3, PREFIX_F2 };

static Instruction decode(const greg_t *saved)
{
    static const int places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
    const uint8_t *code = NULL;
    memcpy(&code, &saved[REG_RIP], sizeof code);
    require(code[0] == 0xc4 && (code[1] & 31) == 2 && !(code[2] & 0x84),
            "an illegal instruction that is not AMX\n");
    int mode = code[4] >> 6, high_base = code[1] & 0x20 ? 0 : 8;
    Instruction found = {.operation = OPERATION(code[2] & 3, code[3]),
                         .reg = (code[4] >> 3 & 7) | (code[1] & 0x80 ? 0 : 8),
                         .rm = (code[4] & 7) | high_base,
                         .vvvv = ~code[2] >> 3 & 15,
                         .length = 5,
                         .in_memory = mode != 3};
    if (!found.in_memory) return found;
    int base = found.rm;
    if (base % 8 == 4) {
        int sib = code[found.length++], index = (sib >> 3 & 7) | (code[1] & 0x40 ? 0 : 8);
        base = (sib & 7) | high_base;
        if (index != 4) found.index = saved[places[index]] * (1 << (sib >> 6));
    }
    require(mode == 1 || (mode == 0 && base % 8 != 5), "AMX: long offsets are not emulated\n");
    memcpy(&found.address, &saved[places[base]], sizeof found.address);
    if (mode == 1) found.address += (int8_t)code[found.length++];
    return found;
}

static void transfer(Instruction i, bool loads)
{
    Register *tile = usable(i.reg);
    for (int r = 0; r < tile->rows; r++) {
        uint8_t *memory = i.address + r * i.index;
        memcpy(loads ? tile->data[r] : memory, loads ? memory : tile->data[r], tile->bytes);
    }
}

static void on_trap(int number, siginfo_t *details, void *context)
{
    (void)number, (void)details;
    greg_t *saved = ((ucontext_t *)context)->uc_mcontext.gregs;
    Instruction i = decode(saved);
    if (i.operation == OPERATION(NO_PREFIX, 0x49) && i.in_memory) {
        configure(i.address + i.index);
    } else if (i.operation == OPERATION(NO_PREFIX, 0x49)) {
        release();
    } else if (i.operation == OPERATION(PREFIX_F2, 0x49)) {
        memset(usable(i.reg)->data, 0, sizeof registers->data);
    } else if (i.operation == OPERATION(PREFIX_F2, 0x4b) && i.in_memory) {
        transfer(i, true);
    } else if (i.operation == OPERATION(PREFIX_F3, 0x4b) && i.in_memory) {
        transfer(i, false);
    } else {
        require(i.operation == OPERATION(PREFIX_66, 0x5e), "AMX: not an emulated instruction\n");
        add_product(usable(i.reg), usable(i.rm), usable(i.vvvv));
    }
    saved[REG_RIP] += i.length;
    traps++;
}

bool emulate_amx(void)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    sigaction(SIGILL, &action, NULL);
    __asm__ volatile("tilerelease" : : : "memory");
    return traps > 0;
}
#endif

long emulated_amx_products(void)
{
    return products;
}

bool emulated_amx_is_held(void)
{
    return configured;
}
