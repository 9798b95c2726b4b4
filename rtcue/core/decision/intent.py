"""What the musician has said. Only the controls and the settings write this record."""

import numpy as np

from rtcue.core.kernel import layout

INTENT = layout(
    lead_s=np.float64,
    nudge_s=np.float64,
    shortest_period_s=np.float64,
    longest_period_s=np.float64,
    expected_period_s=np.float64,  # 0 if the song's tempo is not known.
    beats_per_bar=np.int64,  # 0 to choose by ear.
    tightness=np.float64,
    looseness=np.float64,  # How readily the tempo is taken to be changing; 1 is usual.
    coast_s=np.float64,
    is_movable=np.bool_,  # Even a song that was counted in may be moved.
    count_ins=np.int64,
    # The rest lasts for one song. Each field holds the number of the song that it was said of,
    # so it lapses when the next song begins, and nothing else has to clear it.
    held_song=np.int64,
    octave_song=np.int64,  # The octave was chosen, as that of `chosen_period_s`.
    chosen_period_s=np.float64,
    range_song=np.int64,  # The range was changed so as to leave out the tempo.
    phase_song=np.int64,  # The beat was put somewhere other than where the belief has it.
    counted_song=np.int64,  # The song was counted in, or started by hand.
    clicked_song=np.int64,  # That count-in was by stick clicks.
    bar_song=np.int64,  # A beat was said to be beat one.
    downbeat=np.int64,  # That beat, or the first after the count-in.
)
