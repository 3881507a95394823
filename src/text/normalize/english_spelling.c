/* British spelling becomes American by rules, each of which changes a few letters in the middle of
 * a family of words. A word is matched as "^word$", so that a list can name its start and end. */
#include <string.h>

#include "text/normalize/english.h"
#include "text/words.h"

enum { MAX_WORD = 40 }; /* longer ones are left alone */

/* The lists have spaces between their items. A NULL `before` or `after` allows anything. */
typedef struct {
    const char *british, *american;
    const char *before; /* one of these must end just before the letters */
    const char *after;  /* one of these must begin just after them */
    const char *unless; /* none of these may end just before them */
} Rule;

#define VERB_ENDINGS "e$ es$ ed$ ing er$ ers$"

static const Rule rules[] = {
    {"our", "or",
     "^arb ^ard arm behavi cand clam clang col demean dol enam endeav fav ferv flav glam harb hon "
     "hum "
     "lab neighb ^od malod parl ranc rig rum sav savi splend succ tum val vap vig",
     NULL, NULL},
    /* -ise is productive, so this rule lists the words in which it is no suffix. */
    {"is", "iz", "b c d g h l m n p r s t tiv siv tto loqu",
     VERB_ENDINGS " ation abl ance ant$ ement",
     "^m ^r ^d ^b ^h ^l ^n ^s ^t ^ar ^ir ^an ^cr ^kr ^fr ^gr ^el ^den ^pen ^val ^cer ^par ^mor "
     "^chr ^thes pr prom prem ^dem surm chem prec conc exerc exc inc circumc advert expert treat "
     "pract chast ^mort franch desp parad merchand sunr moonr highr trell tropol galopol ^ib glott "
     "chrysal portcull mant ^rem ^art "
     "^part ^court renaiss ^puiss"},
    {"ys", "yz", "anal catal dial electrol hydrol paral breathal", VERB_ENDINGS, NULL},
    {"re", "er",
     "cent fib calib lit lust meag met mit nit och ^sab saltpet scept sepulch somb spect "
     "theat goit ^louv reconnoit philt",
     "$ s$ ly$ fold piece board glass goer", NULL},
    {"r", "er", "cent fib mit scept reconnoit ^louv", "ed$ ing$", NULL},
    {"oeuvre", "euver", "man", "$ s$", NULL},
    {"oeuvr", "euver", "man", NULL, NULL},
    /* An unstressed l doubles before an ending in Britain, and a stressed one in America. */
    {"ll", "l",
     "barre bedevi beve bowe cance caro cavi channe chise counci counse crue cudge dia disheve "
     "dowe drive "
     "^due ename equa fue funne gambo grave grove grue imperi initia jewe kenne labe leve libe "
     "marsha "
     "marve meda mode pane parce peda penci pomme pumme quarre rave reve riva shove shrive signa "
     "snive snorke spira squirre stenci swive tasse tinse tota towe tramme tria tunne victua "
     "yode wease",
     "ed$ ing er$ ers$ est$ or$ ors$ ous ist", NULL},
    {"ll", "l", "woo", "en y$ ies$", NULL},
    {"l", "ll", "^appa disti enro enthra fulfi insti ^insta", "$ s$ ment", NULL},
    {"l", "ll", "ski ^wi", "ful", NULL},
    {"ll", "l", "tranqui", "i", NULL},
    {"ce", "se", "defen offen preten licen", NULL, NULL},
    {"c", "s", "licen", "ing$", NULL},
    {"s", "c", "practi", "e$ es$ ed$ ing$", NULL},
    {"ogue", "og", "anal catal dial epil monol prol travel", "$ s$", NULL},
    {"ogu", "og", "catal", "ed$ ing$ er", NULL},
    {"mme", "m", "gra", "$ s$", NULL},
    /* Latin and Greek digraphs */
    {"ae", "e", "^h", "m", NULL},
    {"ae", "e", "an leuk tox septic isch glyc", "mi", NULL},
    {"ae", "e", "^ an", "sthe", NULL},
    {"ae", "e", "^", "on$ ons$ tiolog", NULL},
    {"ae", "e", "^p cyclop orthop", "d", NULL},
    {"ae", "e", "medi prim", "val", NULL},
    {"ae", "e", "arch pal", "o", NULL},
    {"ae", "e", "gyn ^f", "c", NULL},
    {"ae", "e", "^c", "sium sarean", NULL},
    {"oe", "e", "^", "dema sophag strogen strus", NULL},
    {"oe", "e", "^f", "tal$ tus tid$", NULL},
    {"oe", "e", "rrh apn", "a", NULL},
    {"oe", "e", "hom", "opath", NULL},
    {"e", "", "judg acknowledg abridg lodg", "ment", NULL},
    {"e", "", "lik liv siz sal us mov", "able", NULL},
    {"e", "", "^ag ^bing ^glu", "ing$", NULL},
    {"e", "", "ax annex glycerin", "$", "^t"},
    {"xion", "ction", "conne infle refle defle", NULL, NULL},
    {"ph", "f", "sul", "ur ate ide ite", NULL},
    {"ou", "o", "m", "ld lt", NULL},
    {"ou", "u", "^m", "stach", NULL},
    {"ough", "ow", "pl", NULL, NULL},
    {"ught", "ft", "dra", NULL, NULL},
    {"sc", "sk", "^", "eptic", NULL},
    {"c", "k", "mollus", "$ s$", NULL},
    {"que", "ck", "che", "$ s$ book", NULL},
    {"qu", "ck", "^che", "er", NULL},
    {"s", "z", "^co", "y$ ie ily iness", NULL},
    {"ss", "s", "focu bia", "ed$ es$ ing$", NULL},
    {"pp", "p", "worshi", "ed$ er ing$", NULL},
    {"tte", "t", "omele epaule", "$ s$", NULL},
    {"au", "a", "^b", "lk", NULL},
    {"c", "k", "^dis", "$ s$", NULL},
    {"i", "y", "^g", "psy psies", NULL},
    /* Words with no family */
    {"aero", "air", "^", "plane foil drome", NULL},
    {"aluminium", "aluminum", NULL, NULL, NULL},
    {"artefact", "artifact", NULL, NULL, NULL},
    {"behove", "behoove", NULL, NULL, NULL},
    {"carburettor", "carburetor", NULL, NULL, NULL},
    {"chilli", "chili", "^", "$", NULL},
    {"cypher", "cipher", NULL, NULL, NULL},
    {"furore", "furor", NULL, NULL, NULL},
    {"gaol", "jail", NULL, NULL, NULL},
    {"grey", "gray", "^", "$ s$ ed$ er$ est$ ing$ ish$ ness$", NULL},
    {"jewellery", "jewelry", NULL, NULL, NULL},
    {"kerb", "curb", "^", "$ s", NULL},
    {"liquorice", "licorice", NULL, NULL, NULL},
    {"pyjama", "pajama", NULL, NULL, NULL},
    {"speciality", "specialty", NULL, NULL, NULL},
    {"specialities", "specialties", NULL, NULL, NULL},
    {"storeys", "stories", NULL, NULL, NULL},
    {"storey", "story", NULL, "$", NULL},
    {"syphon", "siphon", NULL, NULL, NULL},
    {"titbit", "tidbit", NULL, NULL, NULL},
    {"tonne", "ton", "^", "$ s$", NULL},
    {"tyre", "tire", "^", "$ s$", NULL},
    {"waggon", "wagon", NULL, NULL, NULL},
    {"yoghurt", "yogurt", NULL, NULL, NULL},
};

static bool any_ends_at(const char *list, const char *word, size_t end)
{
    for (; *list; list = words_next(list)) {
        size_t size = strcspn(list, " ");
        if (size <= end && memcmp(word + end - size, list, size) == 0) return true;
    }
    return false;
}

static bool any_begins(const char *list, const char *text)
{
    for (; *list; list = words_next(list)) {
        if (strncmp(text, list, strcspn(list, " ")) == 0) return true;
    }
    return false;
}

/* Applies the rule at the first place where it fits. */
static void apply(const Rule *rule, char *word, size_t capacity)
{
    for (char *at = word; (at = strstr(at + 1, rule->british));) {
        const char *rest = at + strlen(rule->british);
        size_t place = (size_t)(at - word), size = strlen(rule->american);
        if ((rule->after && !any_begins(rule->after, rest)) ||
            (rule->before && !any_ends_at(rule->before, word, place)) ||
            (rule->unless && any_ends_at(rule->unless, word, place)) ||
            place + size + strlen(rest) >= capacity) {
            continue;
        }
        memmove(at + size, rest, strlen(rest) + 1);
        memcpy(at, rule->american, size);
        return;
    }
}

void english_respell(const char *words, Buffer *out)
{
    for (; *words; words = words_next(words)) {
        size_t size = strcspn(words, " ");
        if (size < 3 || size > MAX_WORD) {
            words_add(out, words, size);
            continue;
        }
        char word[2 * MAX_WORD];
        snprintf(word, sizeof word, "^%.*s$", (int)size, words);
        for (size_t i = 0; i < COUNT_OF(rules); i++) apply(&rules[i], word, sizeof word);
        words_add(out, word + 1, strlen(word) - 2);
    }
}
