// The numbers in a heap dump, for programs that read one. docs/leaks.md describes the format.
// artheap.h does not include this.
#ifndef ARTHEAP_HPROF_H
#define ARTHEAP_HPROF_H

#include <stdint.h>

#define ART_HPROF_MAGIC "JAVA PROFILE 1.0.2"

// The first record is a string: this, then the version in decimal.
#define ART_HPROF_SIGNATURE "artheap dump "
enum { ART_HPROF_VERSION = 1 };

enum { ART_HPROF_ID_BYTES = 8, ART_HPROF_RECORD_HEADER_BYTES = 9 };

// Records
enum {
  ART_HPROF_STRING = 0x01,
  ART_HPROF_LOAD_CLASS = 0x02,
  ART_HPROF_STACK_TRACE = 0x05,
  ART_HPROF_SEGMENT = 0x1C,
  ART_HPROF_END = 0x2C,
};

// The items of a segment
enum {
  ART_HPROF_CLASS = 0x20,
  ART_HPROF_INSTANCE = 0x21,
  ART_HPROF_OBJECT_ARRAY = 0x22,
  ART_HPROF_PRIMITIVE_ARRAY = 0x23,
};

// The item for each art_root_kind, and how many bytes follow its object's id.
typedef struct {
  uint8_t tag, extra_bytes;
} art_hprof_root;

__attribute__((unused)) static const art_hprof_root art_hprof_roots[] = {
    {0x02, 8},  // a scope's: JNI local
    {0x01, 8},  // a handle: JNI global
    {0x07, 0},  // a pin: monitor used
    {0x03, 8},  // a stack's: Java frame
    {0x04, 4},  // a callback's: native stack
    {0x06, 4},  // a parked set's: thread block
    {0xFF, 0},  // a finalizer's: unknown
    {0x05, 0},  // a leaked cycle: sticky class
};

// Types of value
enum { ART_HPROF_OBJECT = 2, ART_HPROF_BYTE = 8, ART_HPROF_LONG = 11 };

// An object's id is its address. That of its Nth part has N in the bits from here, and the rest of
// the ids have one of the next in their top byte.
enum { ART_HPROF_PART_SHIFT = 48 };

typedef enum {
  ART_HPROF_ID_WORD = 0x70,  // strings, which come in order of id
  ART_HPROF_ID_DATA_NAME,
  ART_HPROF_ID_TYPE_NAME,   // by type
  ART_HPROF_ID_CLASS_NAME,  // by type
  ART_HPROF_ID_FIELD_NAME,  // by type << 16 | field
  ART_HPROF_ID_ROOT,        // by root << 1 for its description, | 1 for its name
  ART_HPROF_ID_JAVA_CLASS,
  ART_HPROF_ID_TYPE_CLASS,  // by type
} art_hprof_id_kind;

static inline uint64_t art_hprof_id(art_hprof_id_kind kind, uint64_t number) {
  return (uint64_t)kind << 56 | number;
}

// The static fields of a type's class, all of them long.
enum {
  ART_HPROF_FIXED_BYTES,
  ART_HPROF_ELEMENT_BYTES,
  ART_HPROF_FIXED_SLOTS,
  ART_HPROF_ELEMENT_SLOTS,
  ART_HPROF_WEAKNESS,
  ART_HPROF_STATICS,
};

// With any but the first, the last fixed slot is the referent or the key.
enum { ART_HPROF_STRONG, ART_HPROF_SOFT, ART_HPROF_WEAK, ART_HPROF_PHANTOM, ART_HPROF_EPHEMERON };

// The type of a byte array that is no object's part.
enum { ART_HPROF_BYTES_TYPE = 1 };

#endif
