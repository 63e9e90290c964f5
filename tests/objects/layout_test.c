#include "tests/support/fixture.h"

#define BOOL \
  { 1, 1, 0 }
#define I16 \
  { 2, 2, 0 }
#define I32 \
  { 4, 4, 0 }
#define I64 \
  { 8, 8, 0 }
#define STRING \
  { 16, 8, 0 }

#define EXPECT_LAYOUT(fixed, size_, stride_, alignment_, ...)                                     \
  do {                                                                                            \
    art_member members[] = {__VA_ARGS__};                                                         \
    art_layout layout;                                                                            \
    cr_assert(art_lay_out(members, COUNT_OF(members), fixed, &layout, NULL));                     \
    cr_assert(                                                                                    \
        layout.size == (size_) && layout.stride == (stride_) && layout.alignment == (alignment_), \
        "%zu/%zu/%zu", layout.size, layout.stride, layout.alignment);                             \
  } while (0)

Test(layout, follows_swifts_rules) {
  EXPECT_LAYOUT(2, 2, 2, 1, BOOL, BOOL);
  EXPECT_LAYOUT(2, 5, 8, 4, I32, BOOL);
  EXPECT_LAYOUT(2, 9, 16, 8, I64, BOOL);
  EXPECT_LAYOUT(2, 16, 16, 8, BOOL, I64);
  EXPECT_LAYOUT(3, 25, 32, 8, STRING, I64, BOOL);
  EXPECT_LAYOUT(3, 32, 32, 8, BOOL, STRING, I64);
  EXPECT_LAYOUT(1, 0, 1, 1, {0, 1, 0});
}

Test(layout, reordering_closes_the_gaps) {
  EXPECT_LAYOUT(0, 25, 32, 8, BOOL, STRING, I64);
  EXPECT_LAYOUT(1, 16, 16, 8, BOOL, I64, I32, BOOL, I16);
  EXPECT_LAYOUT(0, 25, 32, 8, {9, 8, 0}, {9, 8, 0}, I32, I16, BOOL);
}

Test(layout, members_never_overlap_and_plain_ones_need_no_padding) {
  uint64_t random = 1;
  for (size_t round = 0; round < 2000; round++) {
    art_member members[8];
    size_t count = 1 + next_random(&random) % 8, sum = 0;
    for (size_t i = 0; i < count; i++) {
      size_t alignment = (size_t)1 << next_random(&random) % 5;
      size_t size =
          round % 2 ? 1 + next_random(&random) % 20 : alignment * (1 + next_random(&random) % 3);
      members[i] = (art_member){size, alignment, 0};
      sum += size;
    }
    art_layout in_order, packed;
    art_lay_out(members, count, count, &in_order, NULL);
    art_lay_out(members, count, 0, &packed, NULL);
    bool sound = packed.size <= in_order.size && (round % 2 || packed.size == sum);
    for (const art_member *a = members; a < members + count; a++) {
      sound &= a->offset % a->alignment == 0 && a->offset + a->size <= packed.size;
      for (const art_member *b = members; b < a; b++) {
        sound &= a->offset >= b->offset + b->size || b->offset >= a->offset + a->size;
      }
    }
    if (!sound) cr_assert_fail("round %zu", round);
  }
}

Test(layout, refuses_a_bad_alignment_and_an_overflow) {
  art_layout layout;
  art_error error;
  cr_assert_not(art_lay_out((art_member[]){I64, {3, 3, 0}}, 2, 2, &layout, &error));
  cr_assert_str_eq(error.message,
                   "art_lay_out: member 1 has alignment 3, which is not a power of two");
  cr_assert_not(art_lay_out((art_member[]){{SIZE_MAX - 3, 1, 0}, I64}, 2, 0, &layout, &error));
}
