# One row of the equations that the probes give and the solver takes.
cdef struct Equation:
    float x, y                # the place in the frame
    float normal_x, normal_y  # the probe measures displacement along this
    float shift, shift_weight      # of the edge as a whole, from the prior field
    float gap, gap_weight          # of the second screen from the first
    float share                    # the first screen's part in the edge
    float grow_first, grow_second  # how far each screen's edge moves when its paste spreads
    float first, second            # the screens; the second is -1 where there is none


# Each screen has four unknowns: across, along, diagonal and spread.
cdef enum:
    TERMS = 4
