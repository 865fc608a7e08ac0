/* threads EXTENSION SQL: eight threads run SQL, each on connections of its own, and must get the same rows. */
#include <pthread.h>

#include "tests/hosts/host.h"

enum { THREADS = 8, ROUNDS = 3 };

typedef struct {
  pthread_t thread;
  char **argv;
  uint64_t digests[ROUNDS];
} Client;

static void *run(void *pointer) {
  Client *client = pointer;
  for (int round = 0; round < ROUNDS; round++) {
    sqlite3 *db = connect(client->argv[1]);
    int rc = digest_rows(db, client->argv[2], &client->digests[round]);
    require(!rc, sqlite3_errmsg(db), client->argv[2]);
    sqlite3_close(db);
  }
  return NULL;
}

int main(int argc, char **argv) {
  require(argc == 3 && !sqlite3_initialize(), "usage", "threads EXTENSION SQL");
  Client clients[THREADS];
  for (int i = 0; i < THREADS; i++) {
    clients[i].argv = argv;
    require(!pthread_create(&clients[i].thread, NULL, run, &clients[i]), "cannot start", "a thread");
  }
  for (int i = 0; i < THREADS; i++) {
    pthread_join(clients[i].thread, NULL);
    for (int round = 0; round < ROUNDS; round++)
      require(clients[i].digests[round] == clients[0].digests[0], "rows differ", argv[2]);
  }
}
