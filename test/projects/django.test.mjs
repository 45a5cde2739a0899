import { test } from 'vitest';
import { beginDay, copyProject, freePort, prose, started } from './day.mjs';

const MODEL =
  'from django.db import models\n\n\nclass Book(models.Model):\n    title = models.CharField(max_length=100)\n';
const SEED = `from django.core.management.base import BaseCommand
from books.models import Book


class Command(BaseCommand):
    def handle(self, *args, **options):
        Book.objects.all().delete()
        Book.objects.create(title='Sample')
`;
const shell = (code) => `python manage.py shell -v 0 -c "from books.models import Book; ${code}"`;

test('Django with SQLite and pytest', async () => {
  const box = copyProject('django');
  await box.sh(`printf "INSTALLED_APPS += ['books']\\nSTATIC_ROOT = BASE_DIR / 'collected'\\n" >> library/settings.py`);
  box.write({ 'books/models.py': MODEL });
  await box.sh('python manage.py makemigrations && python manage.py migrate');
  box.commit({
    '.gitignore': '__pycache__\n*.sqlite3\n.coverage\nhtmlcov\ncollected\nmedia\n',
    'pytest.ini': '[pytest]\nDJANGO_SETTINGS_MODULE = library.settings\npython_files = tests.py\n',
    'books/tests.py':
      "from books.models import Book\n\n\ndef test_book(db):\n    assert Book.objects.create(title='a').pk\n",
    'books/management/commands/seed.py': SEED,
  });
  box.write({ 'books/views.py': prose('views').replace(/^/gm, '# '), 'media/cover.txt': prose('a cover') });
  await box.sh(
    `${shell("Book.objects.bulk_create(Book(title=f'Book {n}') for n in range(60))")}; python manage.py collectstatic --noinput; pytest --cov --cov-report=html`,
  );
  const observe = () =>
    box.sh(
      `python -c "import sqlite3; print(list(sqlite3.connect('db.sqlite3').execute('select * from books_book')))"`,
    );
  const day = await beginDay(box, { precious: ['media/cover.txt'], observe });
  const port = await freePort();
  const [server, page] = [
    `python manage.py runserver --noreload 127.0.0.1:${port}`,
    `http://127.0.0.1:${port}/admin/login/`,
  ];

  await day.prompt('Give each book a year');
  await day.edit(
    'books/models.py',
    'max_length=100)\n',
    'max_length=100)\n    year = models.IntegerField(default=2000)\n',
  );
  await day.runAll('python manage.py makemigrations', 'python manage.py migrate', 'black .');
  await day.run('pytest --cov --cov-report=html --cov-report=xml', { meanwhile: 'echo "From meanwhile" > idea.txt' });
  await day.runAll(
    'rm -rf htmlcov .coverage coverage.xml .pytest_cache',
    'find . -name __pycache__ -type d -prune -exec rm -rf {} +',
    'rm -rf collected',
    'python manage.py collectstatic --noinput',
  );
  await day.person('echo "Between calls" > later.txt');

  await day.prompt('Try it out');
  const stop = await day.serves(server, page);
  await day.losesAndUndoes('python manage.py seed', 'books_book');
  await stop();
  await day.runAll(
    shell("Book.objects.create(title='One more')"),
    'git add books library manage.py && git commit -m "Add a year"',
  );

  await day.rewindsTo(1);
  await day.rewindsTo(0);
  await box.sh(
    `python manage.py migrate --check && python manage.py makemigrations --check && ${shell('assert len(list(Book.objects.all())) == 60')}`,
  );
  await started(box, server, page);
});
