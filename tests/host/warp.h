// The lanes of a launch's one warp, which take turns on a thread of the host.
#pragma once
#include <setjmp.h>
#include <ucontext.h>

#include <functional>
#include <vector>

class Warp {
  public:
    static constexpr unsigned LANES = 32;
    // Null where a launch has only one lane, which is far quicker.
    static inline thread_local Warp* running;

    struct Reply {
        unsigned long long value;
        unsigned votes;
    };

    unsigned lane = 0;

    // Calls `kernel` in every lane.
    explicit Warp(std::function<void()> kernel) : kernel(kernel) {
        running = this;
        leave(caller);
        running = nullptr;
    }

    // Waits for the lanes of `mask`. Gives the value of the lane `source`, and a bit for each that is not
    // zero.
    Reply meet(unsigned mask, unsigned long long value, unsigned source) {
        Lane& own = lanes[lane];
        own.mask = mask, own.value = value, own.source = source;
        waiting |= 1u << lane;
        unsigned present = 0, votes = 0;
        for (unsigned i = 0; i < LANES && (waiting & mask) == mask; i++) {
            present |= (lanes[i].mask == mask) << i;
            votes |= (lanes[i].value != 0) << i;
        }
        if ((present & mask) == mask) {
            for (unsigned i = 0; i < LANES; i++) {
                if (mask >> i & 1) lanes[i].reply = {lanes[lanes[i].source].value, votes & mask};
            }
            waiting &= ~mask;
        }
        leave(own.place);
        return own.reply;
    }

  private:
    // Where to go on. Unlike `swapcontext`, a jump there makes no system call.
    using Place = jmp_buf;

    struct Lane {
        Place place = {};
        std::vector<char> stack;
        unsigned mask = 0, source = 0;
        unsigned long long value = 0;
        Reply reply;
    };

    std::function<void()> kernel;
    Lane lanes[LANES];
    Place caller;
    unsigned alive = ~0u, waiting = 0;

    [[gnu::noinline]] void leave(Place& here) {
        if (!_setjmp(here)) go_on();
    }

    // In the next lane that can, or once all have ended, in the caller.
    [[gnu::noinline]] void go_on() {
        if (alive == 0) _longjmp(caller, 1);
        if (alive == waiting) std::abort();
        do lane = (lane + 1) % LANES;
        while (!((alive & ~waiting) >> lane & 1));
        if (!lanes[lane].stack.empty()) _longjmp(lanes[lane].place, 1);

        ucontext_t start;
        getcontext(&start);
        lanes[lane].stack.resize(1 << 15);
        start.uc_stack = {lanes[lane].stack.data(), 0, lanes[lane].stack.size()};
        makecontext(&start, run_lane, 0);
        setcontext(&start);
    }

    static void run_lane() {
        running->kernel();
        running->alive ^= 1u << running->lane;
        running->go_on();
    }
};
