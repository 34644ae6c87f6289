#include "ir/nest.h"
#include "ir/tables/access.h"
#include "ir/tables/memory.h"
#include "ir/tables/ranges.h"
#include "ir/tables/wise.h"
#include "ir/text.h"

Vocabulary vocabulary_standard(void)
{
    Vocabulary vocabulary = {0};
    PUSH(vocabulary.lores, &lore_soacs);
    PUSH(vocabulary.lores, &lore_kernels);
    PUSH(vocabulary.tables, &table_access);
    PUSH(vocabulary.tables, &table_aliases);
    PUSH(vocabulary.tables, &table_memory);
    PUSH(vocabulary.tables, &table_ranges);
    PUSH(vocabulary.tables, &table_wise);
    return vocabulary;
}

const Table *vocabulary_table(Vocabulary vocabulary, const char *name)
{
    EACH (table, vocabulary.tables)
        if (string_equal(table->name, name))
            return table;
    return NULL;
}
