# The unit tests that more than one stage leaves out. Sourced.
# shellcheck shell=sh disable=SC2034

# These two have almost no code that CMS, CC and the compactor have not.
MS_AND_SS='*/*_under_@(MS|SS)'

# Without these, collectors other than CC run only in the random model.
ALL_BUT_CC_AND_THE_MODEL="$MS_AND_SS|!(shared_graph)/*_under_@(CMS|Dalvik|Dart|ARC|KN)"

# Long runs of a policy, with one mutator. The release and ASan builds have them.
LONG_POLICY_RUNS='steering/@(pacing|arts_heap)_*|policy_interface/target_alone_*|silly_policy/that_never_*'
