// Each is one run of a check. main.c says what they promise.
#pragma once

void check_counting(void);
void check_forwarding(void);
void check_hiding(void);
void check_publishing(void);
void check_remembering(void);
void check_safepoints(void);
void check_weak_reads(void);
