/* The ways to read a rule's arguments. Each leaves the method at none if they do not fit it. */
#pragma once

#include "workload/trace/work.h"

typedef struct {
    const gc_operator_rule *rule;
    const gc_call_form *form;
    const gc_arguments *arguments;
    const gc_argument *main; /* at the rule's `first` */
    bool is_in_place;
} gc_call;

/* products.c */
void gc_read_product(const gc_call *call, gc_work *work);
void gc_read_attention(const gc_call *call, gc_work *work);
void gc_read_convolution(const gc_call *call, gc_work *work);

/* streams.c */
void gc_read_stream(const gc_call *call, gc_work *work);
